#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/job/limits.h"
#include "tests/common/job/from_text.h"
#include "tests/matchers.h"

namespace gpucmp {
namespace {

using testing::ElementsAre;

constexpr const char* kJob = R"([defines]
A = 1
B = 2.0
[launch]
kernel = "k"
args = ["x"]
threads = ["n"]
group = 256
[variants.zebra]
source = "k.CU"
[variants.aardvark]
source = "sub/k.txt"
api = "opencl"
defines = { A = "tile" }
launch = { kernel = "other", grid = [4] }
)";

TEST(JobFile, KeepsTheOrderOfVariants) {
  const v1::Job job = JobFromText(kJob).value();
  EXPECT_EQ(job.name(), "job");
  EXPECT_EQ(job.variants(0).name(), "zebra");
  EXPECT_EQ(job.variants(0).api(), v1::CUDA);
  EXPECT_EQ(job.variants(1).api(), v1::OPENCL);
  EXPECT_EQ(job.variants(1).source().content(), "dir/sub/k.txt");
}

TEST(JobFile, AVariantOverridesKeyByKey) {
  const v1::Variant variant = JobFromText(kJob).value().variants(1);
  EXPECT_EQ(variant.defines().at("A").text(), "tile");
  EXPECT_EQ(variant.defines().at("B").text(), "2.0");
  const v1::Launch& launch = variant.launches(0);
  EXPECT_EQ(launch.kernel(), "other");
  EXPECT_EQ(launch.kernel_line(), 15);
  EXPECT_THAT(launch.args(), ElementsAre("x"));
  EXPECT_EQ(launch.group(0).text(), "256");
  EXPECT_EQ(launch.grid(0).text(), "4");
  EXPECT_TRUE(launch.threads().empty());
}

TEST(JobFile, AsWindowsSavesIt) {
  const std::string saved = "\xEF\xBB\xBF" + absl::StrReplaceAll(kJob, {{"\n", "\r\n"}});
  EXPECT_EQ(JobFromText(saved).value().DebugString(), JobFromText(kJob).value().DebugString());
}

TEST(JobFile, ErrorsNameThePlaceTheCauseAndTheWayOut) {
  for (const auto& [text, error] : std::initializer_list<std::pair<std::string, const char*>>{
           {"\n[launch]\nthread = [1]",
            R"(:3: unknown key "thread" in launch; did you mean "threads"?)"},
           {"[variant.a]", R"(:1: unknown key "variant"; did you mean "variants"?)"},
           {"[data]\nx = { type = 'int', count = 1, role = 'output' }",
            R"(:2: unknown role "output"; did you mean)"},
           {"[data]\nx = { type = 'int' }", ":2: data.x has no count"},
           {"[data]\nx = { count = 1 }", ":2: data.x has no type"},
           {"[data]\nx = { type = 'int', value = 1, count = 1 }",
            ":2: data.x has a value, so it is a scalar"},
           {"[data]\nx = 4", ":2: data.x must be a table"},
           {"[params]\nn = [1]", ":2: params.n must be a finite number"},
           {"[params]\nn = nan", ":2: params.n must be a finite number"},
           {"[launch]\nargs = ['x', 4]", ":2: launch.args must be a list of names"},
           {"[launch]\nfor = { i = 2, j = 3 }", ":2: a loop has one variable"},
           {"[variants.a]\nsource = 'missing.cl'",
            ":2: cannot read dir/missing.cl; paths are relative"},
           {"[variants.a]\nsource = 'k.c'", R"(:2: the name "k.c" does not tell the API)"},
           {"[variants.a]\nsource = 'k.cl'\noptions = ['-O3']",
            ":3: variants.a.options must be text"},
           {"name = 'x\n", ":1: not valid TOML"},
           {std::string("\xff\xfen\0a\0", 6), ": it holds zero bytes, as UTF-16 does"}}) {
    EXPECT_THAT(ErrorOf(JobFromText(text)),
                testing::StartsWith(absl::StrCat("dir/job.toml", error)));
  }
}

TEST(JobFile, DeepNestingIsAnErrorAndNoCrash) {
  std::string dotted;
  for (int dots = 0; dots < limits::kJobFileDots; ++dots) dotted += "a.";
  EXPECT_THAT(ErrorOf(JobFromText(dotted + "a = 1")), testing::HasSubstr("unknown key"));
  while (dotted.size() < limits::kJobFileBytes - 10) dotted += "a.";
  EXPECT_FALSE(JobFromText(dotted + "a = 1").ok());
  EXPECT_FALSE(JobFromText("a = " + std::string(limits::kJobFileBytes - 10, '[')).ok());
}

}  // namespace
}  // namespace gpucmp
