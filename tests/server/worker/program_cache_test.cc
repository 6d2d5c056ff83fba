#include "server/worker/program_cache.h"

#include <fstream>

#include "tests/matchers.h"
#include "tests/temporary_folder.h"

namespace gpucmp {
namespace {

using Costs = v1::ColdCosts;

class FakeCompiler final : public Backend {
 public:
  std::string CompilerIdentity() const override { return identity; }
  absl::StatusOr<Program> Build(const v1::ProgramSource& source,
                                const v1::ProgramImage* earlier) override {
    Program program;
    program.image.set_code(earlier != nullptr ? earlier->code() : source.source().content());
    return program;
  }
  absl::StatusOr<std::unique_ptr<Memory>> Allocate(size_t /*bytes*/) override {
    return absl::UnimplementedError("");
  }
  absl::StatusOr<v1::ProgramImage> Compile(const v1::ProgramSource& /*source*/) const override {
    return absl::UnimplementedError("");
  }
  absl::StatusOr<std::shared_ptr<std::byte>> Pin(size_t /*bytes*/) override {
    return absl::UnimplementedError("");
  }
  absl::StatusOr<double> Run(std::span<const Launch> /*before*/,
                             std::span<const Launch> /*timed*/) override {
    return absl::UnimplementedError("");
  }

  std::string identity = "1.0";
};

Costs::BuildOrigin Origin(ProgramCache& cache, const std::string& source) {
  return cache.Get(Parse<v1::ProgramSource>(source)).value().origin;
}

TEST(ProgramCache, EverythingThatAffectsABuildIsInTheKey) {
  FakeCompiler compiler;
  ProgramCache cache(compiler, {}, DiskCache(""), 64);
  for (const Costs::BuildOrigin origin : {Costs::COMPILED, Costs::MEMORY_CACHE}) {
    for (const char* source : {"", "source { content: 'a' }", "options: '-G'", "kernels: 'k'",
                               "defines { key: 'A' value: '1' } defines { key: 'B' value: '2' }",
                               "defines { key: 'A' value: '2' } defines { key: 'B' value: '1' }"}) {
      EXPECT_EQ(Origin(cache, source), origin) << source;
    }
  }
}

TEST(ProgramCache, DropsTheLeastRecentlyUsed) {
  FakeCompiler compiler;
  ProgramCache cache(compiler, {}, DiskCache(""), 2);
  for (const char* source : {"options: 'a'", "options: 'b'", "options: 'a'", "options: 'c'"})
    Origin(cache, source);
  EXPECT_EQ(Origin(cache, "options: 'a'"), Costs::MEMORY_CACHE);
  EXPECT_EQ(Origin(cache, "options: 'b'"), Costs::COMPILED);
}

TEST(ProgramCache, NeverKeepsWhatDependsOnOtherFiles) {
  FakeCompiler compiler;
  ProgramCache cache(compiler, {}, DiskCache(""), 64);
  const auto second = [&](const char* source) {
    Origin(cache, source);
    return Origin(cache, source);
  };
  EXPECT_EQ(second("source { content: '# include \"/a.h\"' }"), Costs::COMPILED);
  EXPECT_EQ(second("source { content: '#include </a.h>' }"), Costs::COMPILED);
  EXPECT_EQ(second("source { content: '#include NAME' }"), Costs::COMPILED);
  EXPECT_EQ(second("source { content: '#include <cuda_fp16.h>' }"), Costs::MEMORY_CACHE);
}

TEST(ProgramCache, OutlivesItsWorkerButNotItsCompilerOrDriver) {
  const TemporaryFolder folder;
  FakeCompiler compiler;
  const auto origin = [&](const char* device) {
    ProgramCache cache(compiler, Parse<v1::Device>(device), DiskCache(folder.path()), 2);
    return Origin(cache, "source { content: 'code' }");
  };
  EXPECT_EQ(origin("driver: '1'"), Costs::COMPILED);
  EXPECT_EQ(origin("driver: '1'"), Costs::DISK_CACHE);
  EXPECT_EQ(origin("driver: '2'"), Costs::COMPILED);
  compiler.identity = "2.0";
  EXPECT_EQ(origin("driver: '1'"), Costs::COMPILED);
}

TEST(DiskCache, IsBoundedAndDistrustsDamage) {
  const TemporaryFolder folder;
  const DiskCache cache(folder.path(), 256 << 10);
  const auto image = Parse<v1::ProgramImage>("code: 'machine code'");
  for (char letter = 'a'; letter < 'k'; ++letter) cache.Store(std::string(32, letter), image);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 4);
  const std::string key(32, 'j');
  EXPECT_EQ(cache.Find(key).value().code(), "machine code");
  std::fstream(folder.path() / key).seekp(-1, std::ios::end) << 'X';
  EXPECT_FALSE(cache.Find(key).has_value());
}

}  // namespace
}  // namespace gpucmp
