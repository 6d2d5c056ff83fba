#include <google/protobuf/util/message_differencer.h>

#include <fstream>

#include "client/store/json_run.h"
#include "client/store/run_log.h"
#include "server/daemon/unknown_fields.h"
#include "tests/matchers.h"
#include "tests/temporary_folder.h"
#include "tests/whole_run.h"

namespace gpucmp {
namespace {

using google::protobuf::util::MessageDifferencer;
using testing::HasSubstr;

v1::Result ResultOf(const std::string& job, const std::string& host) {
  return Parse<v1::Result>(absl::StrCat(
      "job: '", job, "' host: '", host, "' sandboxed: true environment { key: 'A' value: 'b' }",
      "device { uuid: 'GPU-", host, "' } definition { description: 'the job ", job, "' }",
      "rounds {} variants { median_ns: 5 }"));
}

void Add(RunLog& log, const std::string& job, const std::string& host) {
  v1::Result result = ResultOf(job, host);
  log.Add(result, RunEncoder::Split(result), 0, /*repeat=*/false);
  EXPECT_TRUE(MessageDifferencer::Equals(result, ResultOf(job, host)));
}

void Ignore(const v1::Result& /*result*/, uint32_t /*task*/, bool /*repeat*/) {}

class Log : public testing::Test {
 protected:
  std::string Bytes() const { return ReadFile(path_, 1 << 20).value(); }

  TemporaryFolder folder_;
  std::string path_ = folder_.path() / "a.run";
  v1::Beginning beginning_ = Parse<v1::Beginning>("jobs: 'j' targets: 't'");
};

TEST_F(Log, IsWholeAfterEachResultAndStoresJobsAndDevicesOnce) {
  RunLog log = RunLog::Create(path_, beginning_).value();
  int count = 0;
  for (const char* job : {"a", "b"}) {
    for (const char* host : {"x", "y", "z"}) {
      Add(log, job, host);
      const v1::Run run = ReadRun(path_).value();
      ASSERT_EQ(run.results_size(), ++count);
      EXPECT_TRUE(MessageDifferencer::Equals(run.results(count - 1), ResultOf(job, host)));
      EXPECT_THAT(run.failures(0).message(), HasSubstr("unfinished"));
    }
  }
  EXPECT_EQ(ErrorOf(log.Finish()), "OK");
  EXPECT_EQ(ReadRun(path_).value().failures_size(), 0);
  v1::StoredRun stored;
  ASSERT_TRUE(stored.ParseFromString(Bytes()));
  EXPECT_EQ(stored.jobs_size(), 2);
  EXPECT_EQ(stored.stations_size(), 3);
}

TEST_F(Log, CanBeReadWithoutItsSamples) {
  v1::Result result = ReadRun(GPUCMP_TESTS_FOLDER "/fakes/h200.json").value().results(0);
  RunLog log = RunLog::Create(path_, beginning_).value();
  log.Add(result, RunEncoder::Split(result), 0, /*repeat=*/false);
  for (v1::VariantResult& variant : *result.mutable_variants()) {
    ASSERT_GT(variant.blocks_size(), 0);
    variant.clear_blocks();
    variant.clear_samples_ns();
    variant.clear_build_log();
    variant.clear_flags();
    variant.clear_defines();
    variant.clear_compiler();
    variant.clear_cold();
  }
  v1::Result read;
  const auto take = [&](const v1::Result& one, uint32_t, bool) { read = one; };
  EXPECT_EQ(ErrorOf(ScanRun(path_, take, {.wants_samples = [] { return false; }})), "OK");
  EXPECT_TRUE(MessageDifferencer::Equals(read, result));
}

TEST_F(Log, GoesOnFromACutAtAnyByte) {
  size_t first_end = 0;
  {
    RunLog log = RunLog::Create(path_, beginning_).value();
    Add(log, "a", "x");
    first_end = Bytes().size();
    log.Add(Parse<v1::Failure>("message: 'busy'"));
    Add(log, "b", "y");
  }
  const std::string whole = Bytes();
  for (size_t size = first_end; size < whole.size(); ++size) {
    std::ofstream(path_) << whole.substr(0, size);
    RunLog log = RunLog::Continue(path_, beginning_, Ignore, [](const auto&) {}).value();
    Add(log, "b", "y");
    ASSERT_EQ(ErrorOf(log.Finish()), "OK");
    const v1::Run run = ReadRun(path_).value();
    ASSERT_EQ(run.results_size(), 2) << size;
    EXPECT_TRUE(MessageDifferencer::Equals(run.results(1), ResultOf("b", "y")));
    EXPECT_EQ(run.failures_size(), 0);
  }
}

TEST_F(Log, IsNotContinuedWithOtherJobsOrHostsOrByTwoAtOnce) {
  const auto go_on = [&](const char* beginning) {
    return ErrorOf(
        RunLog::Continue(path_, Parse<v1::Beginning>(beginning), Ignore, [](const auto&) {}));
  };
  {
    RunLog log = RunLog::Create(path_, beginning_).value();
    Add(log, "a", "x");
    EXPECT_THAT(go_on("jobs: 'j' targets: 't'"), HasSubstr("another gpucmp"));
  }
  const std::string before = Bytes();
  EXPECT_THAT(go_on("jobs: 'k' targets: 't'"), HasSubstr("other jobs"));
  EXPECT_THAT(go_on("jobs: 'j' targets: 'u'"), HasSubstr("other hosts"));
  EXPECT_EQ(Bytes(), before);
}

TEST_F(Log, ThatMeasuredNothingLeavesTheOldFile) {
  std::ofstream(path_) << "old";
  {
    RunLog log = RunLog::Create(path_, beginning_).value();
    log.Add(Parse<v1::Failure>("message: 'no'"));
    EXPECT_THAT(ErrorOf(log.Finish()), HasSubstr("still holds what it held before"));
  }
  EXPECT_EQ(Bytes(), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder_.path()), {}), 1);
}

// The files of saved/ are never rewritten: runs that users have saved must keep opening, whole.
TEST(SavedRuns, OfEachFormatOpenWhole) {
  const auto files = Glob(GPUCMP_TESTS_FOLDER "/client/saved/format-*");
  EXPECT_GE(files.size(), 2 * kRunFormat);
  for (const std::filesystem::path& file : files) {
    const v1::Run run = ReadRun(file).value();
    EXPECT_EQ(FindUnknownField(run), std::nullopt);
    EXPECT_EQ(run.failures_size(), 0);
    EXPECT_EQ(run.results(0).params().at("n"), 1000);
    EXPECT_EQ(run.results(0).variants(1).blocks_size(), 4);
    EXPECT_FALSE(run.results(0).definition().variants().empty());
  }
}

TEST(JsonRun, IsSplitAtItsOwnResultsAlone) {
  const JsonRunParts parts = SplitJsonRun(
      R"({"a": "results", "results" : [{"b": "],\"\\"} ,{"c": [1, 2]}], "d": [{"results": [3]}]})");
  EXPECT_EQ(parts.results,
            (std::vector<std::string_view>{R"({"b": "],\"\\"} )", R"({"c": [1, 2]})"}));
  EXPECT_EQ(parts.rest, R"({"a": "results", "results" : [], "d": [{"results": [3]}]})");
  EXPECT_TRUE(SplitJsonRun(R"({"results": [ ]})").results.empty());
}

TEST(JsonRun, CutAnywhereLeavesARestThatDoesNotParse) {
  const std::string_view json = R"({"format": 1, "results": [{"job": "a\\"}, {}], "sweeps": []})";
  for (size_t size = 1; size <= json.size(); ++size) {
    v1::Run run;
    EXPECT_EQ(FromJson(SplitJsonRun(json.substr(0, size)).rest, run), size == json.size()) << size;
  }
}

}  // namespace
}  // namespace gpucmp
