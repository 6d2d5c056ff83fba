#include "server/daemon/data_store.h"

#include "common/hash.h"
#include "common/mapped_file.h"
#include "tests/matchers.h"
#include "tests/temporary_folder.h"

namespace gpucmp {
namespace {

using testing::HasSubstr;

class Store : public testing::Test {
 protected:
  Store() {
    policy_.cache_folder = folder_.path() / "cache";
    policy_.data_bytes = 8;
  }

  std::string Put(const std::string& announced, const std::string& sent) {
    v1::UploadRequest piece;
    piece.set_hash(HashName(announced));
    piece.set_bytes(announced.size());
    piece.set_content(sent);
    return ErrorOf(store_.Put({}, piece, [](v1::UploadRequest& /*next*/) { return false; }));
  }

  absl::StatusOr<DataFiles> Get(const std::string& content) {
    v1::Plan plan;
    v1::DataFile& file = *plan.add_variants()->add_buffers()->mutable_expect();
    file.set_hash(HashName(content));
    file.set_bytes(content.size());
    return store_.Get({}, plan);
  }

  TemporaryFolder folder_;
  Policy policy_;
  DataStore store_{policy_};
};

TEST_F(Store, KeepsOnlyWhatHasItsHashAndSize) {
  EXPECT_THAT(Put("abcd", "abc"), HasSubstr("shorter"));
  EXPECT_THAT(Put("abcd", "abcde"), HasSubstr("longer"));
  EXPECT_THAT(Put("abcd", "abce"), HasSubstr("does not have its hash"));
  EXPECT_TRUE(absl::IsNotFound(Get("abcd").status()));
  EXPECT_EQ(Put("abcd", "abcd"), "OK");
  const std::shared_ptr<const Descriptor> file = Get("abcd").value().begin()->second;
  EXPECT_EQ(MappedFile::Map(*file).value().bytes(), "abcd");
  EXPECT_FALSE(WriteAll(file->get(), "x").ok());
  EXPECT_TRUE(std::filesystem::is_empty(policy_.cache_folder));
}

TEST_F(Store, AFileThatAJobHoldsStays) {
  EXPECT_EQ(Put("held", "held"), "OK");
  const DataFiles held = Get("held").value();
  EXPECT_EQ(Put("idle", "idle"), "OK");
  EXPECT_EQ(Put("next", "next"), "OK");
  EXPECT_FALSE(Get("idle").ok());
  EXPECT_THAT(Put("large", "large"), HasSubstr("--data-space"));
  EXPECT_TRUE(Get("held").ok());
}

TEST_F(Store, ASpoolTakesNoMoreThanThePlansOutputs) {
  Spool spool(Parse<v1::Plan>("settings { send_outputs: true } variants { buffers { role: OUT "
                              "count: 3 element_bytes: 1 } }"),
              policy_.cache_folder);
  EXPECT_EQ(ErrorOf(spool.Add(Parse<v1::OutputChunk>("content: 'abc'"))), "OK");
  EXPECT_THAT(ErrorOf(spool.Add({})), HasSubstr("more outputs than the job has"));
  std::string all;
  EXPECT_EQ(ErrorOf(spool.Replay(
                [&](const v1::OutputChunk& chunk) { return !(all += chunk.content()).empty(); })),
            "OK");
  EXPECT_EQ(all, "abc");
}

}  // namespace
}  // namespace gpucmp
