#include "server/daemon/planner/planner.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/status_macros.h"
#include "tests/common/job/from_text.h"
#include "tests/matchers.h"

namespace gpucmp {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using VariantResult = v1::VariantResult;

constexpr const char* kJob = R"([params]
n = 1000
tile = 16
[data]
x = { type = "float2", count = "n" }
y = { type = "double", count = "n", role = "out" }
unused = { type = "int", count = 1 }
n = { type = "short", value = "n" }
[launch]
kernel = "k"
args = ["x", "y", "n"]
threads = ["n"]
group = [256]
[work]
bytes = "16 * n"
[variants.cuda]
source = "k.cu"
[variants.opencl]
source = "k.cl"
)";

v1::Device Gpu() {
  return Parse<v1::Device>(R"(kind: GPU compute_units: 10 memory_bytes: 1073741824
    apis { api: CUDA state: READY max_group_threads: 1024 max_group: [1024, 1024, 64]
           max_grid: [2147483647, 65535, 65535] max_buffer_bytes: 1073741824 }
    apis { api: OPENCL state: READY max_group_threads: 1024 max_group: [1024, 1024, 64]
           max_buffer_bytes: 268435456 })");
}

// Plans kJob with one piece of its text replaced.
absl::StatusOr<v1::Plan> PlanWith(const std::string& from, const std::string& to,
                                  const std::map<std::string, std::string>& set = {}) {
  ASSIGN_OR_RETURN(const v1::Job job, JobFromText(absl::StrReplaceAll(kJob, {{from, to}})));
  return PlanJob(job, set, {}, Gpu());
}

absl::StatusOr<v1::Plan> PlanWithVariantKeys(const std::string& keys) {
  return PlanWith("\"k.cl\"\n", "\"k.cl\"\n" + keys);
}

TEST(Planner, GivesBothApisTheSameLaunch) {
  const v1::Plan plan = PlanWith("", "", {{"n", "100 * compute_units + 1"}}).value();
  EXPECT_EQ(plan.params().at("n"), 1001);
  EXPECT_EQ(plan.settings().cache(), v1::Settings::COLD);
  const v1::VariantPlan& cuda = plan.variants(0);
  EXPECT_EQ(cuda.launches(0).geometry().ShortDebugString(),
            "threads: 1024 group: 256 requested_threads: 1001");
  EXPECT_EQ(cuda.launches(0).args(2).scalar(), "\xe9\x03");
  EXPECT_EQ(cuda.launches(0).DebugString(), plan.variants(1).launches(0).DebugString());
  EXPECT_EQ(cuda.buffers_size(), 2);
  EXPECT_EQ(cuda.buffers(1).fields(0).rtol(), 1e-10);
  EXPECT_EQ(cuda.outcome().work_bytes(), 16016);
}

TEST(Planner, AGridCountsGroups) {
  const v1::Plan plan = PlanWithVariantKeys("launch = { grid = [3, 2], group = [8, 4] }").value();
  EXPECT_THAT(plan.variants(1).launches(0).geometry().threads(), ElementsAre(24, 8));
}

TEST(Planner, WorksOutDefinesAndSplitsOptions) {
  const v1::Plan plan = PlanWithVariantKeys(R"(params = { tile = 32, extra = 3 }
    options = "-DA=1  -D 'B=x y'"
    defines = { T = "tile * extra", REAL = "unsigned int", F = "0.5f", TWO = 2.0, K = "4Ki" })")
                            .value();
  const v1::ProgramSource& program = plan.variants(1).program();
  EXPECT_THAT(program.options(), ElementsAre("-DA=1"));
  EXPECT_EQ(
      (std::map<std::string, std::string>(program.defines().begin(), program.defines().end())),
      (std::map<std::string, std::string>{{"B", "x y"},
                                          {"T", "96"},
                                          {"REAL", "unsigned int"},
                                          {"F", "0.5f"},
                                          {"TWO", "2.0"},
                                          {"K", "4096"}}));
}

TEST(Planner, ADefineKeepsItsCType) {
  for (const auto& [text, value] : {std::pair{"real", "2.0"},
                                    {"real * tile", "32.0"},
                                    {"(1.0)", "1.0"},
                                    {"tile / 32", "0.5"},
                                    {"ceil(real * tile)", "32"},
                                    {"million", "1000000"},
                                    {"(0xFFFFFFFFFFFFFFFF)", "(0xFFFFFFFFFFFFFFFF)"}}) {
    const v1::Plan plan =
        PlanWith("tile = 16",
                 absl::StrCat("tile = 16\nreal = 2.0\nmillion = 1e6\n[defines]\nD = '", text, "'"))
            .value();
    EXPECT_EQ(plan.variants(0).program().defines().at("D"), value) << text;
  }
}

TEST(Planner, ASetParameterKeepsItsCType) {
  const v1::Plan plan =
      PlanWith("tile = 16", "tile = 16\nreal = 2.0\n[defines]\nR = 'real'\nT = 'tile'",
               {{"real", "4"}, {"tile", "8"}})
          .value();
  EXPECT_EQ(plan.variants(0).program().defines().at("R"), "4.0");
  EXPECT_EQ(plan.variants(0).program().defines().at("T"), "8");
}

TEST(Planner, OverridesAreSeenOrRefused) {
  EXPECT_THAT(PlanWithVariantKeys("params = { n = 2048 }").value().variants(1).outcome().notes(),
              ElementsAre("has n=2Ki"));
  EXPECT_THAT(PlanWithVariantKeys("defines = { TYPO = 1 }").value().variants(1).outcome().notes(),
              ElementsAre(HasSubstr("never mentions TYPO")));
  EXPECT_THAT(ErrorOf(PlanWithVariantKeys("params = { tile = 32 }")),
              HasSubstr("nothing uses the parameter"));
  EXPECT_THAT(ErrorOf(PlanWith("source", "params = { n = 5 }\nsource", {{"n", "7"}})),
              HasSubstr("every variant has its own"));
}

TEST(Planner, BoundsTheHostMemoryOfAllOfATransfersVariants) {
  const auto plan = [](int variants) {
    std::string text = R"(probe = "pinned-upload"
        data.x = { type = "uchar", count = "256Mi" }
        launch = { kernel = "k", args = ["x"], threads = [1] }
        )";
    for (int n = 0; n < variants; ++n)
      absl::StrAppend(&text, "variants.v", n, ".source = 'k.cl'\n");
    return PlanJob(JobFromText(text).value(), {}, {}, Gpu());
  };
  EXPECT_TRUE(plan(8).ok());
  EXPECT_THAT(ErrorOf(plan(9)), HasSubstr("at most 2 GiB together"));
}

TEST(Planner, RefusesAWrongJob) {
  for (const auto& [from, to, error] : std::initializer_list<std::array<const char*, 3>>{
           {"float2", "flaot", R"(:5: unknown type "flaot"; did you mean "float"?)"},
           {"float2", "float3", ":5: float3 has room for four"},
           {"n = 1000", "n = 40000", ":8: data.n.value is 40000, which short cannot hold"},
           {"count = 1 ", "count = 'n / 3' ", "round it with ceil()"},
           {"count = 1 ", "count = 1, atol = 2 ", ":7: data.unused.atol is for floating-point"},
           {"count = 1 ", "count = 1, fill = 'j * 2' ", ":7: data.unused.fill"},
           {"\"y\", ", "\"yy\", ",
            R"(:11: launch.args names "yy", which is not in [data]; did you mean "y"?)"},
           {"threads = [\"n\"]", "", "has no size"},
           {"group = [256]", "grid = [2]\ngroup = [1]", "not both"},
           {"group = [256]", "group = [16, 16]",
            ":13: group has 2 dimensions, but the launch has 1"},
           {"group = [256]", "group = [0]", ":13: group = \"0\" is 0, but must be at least 1"},
           {"kernel = \"k\"", "", "names no kernel"},
           {"tile = 16", "min = 16", ":3: \"min\" cannot name a parameter"},
           {"\"k.cl\"", "\"k.cl\"\nparams = { tiel = 4 }",
            R"(:20: nothing uses the parameter "tiel"; did you mean "tile"?)"},
           {"\"k.cl\"", "\"k.cl\"\ndefines = { T = 'tile * SIZE' }", ":20: defines.T"}}) {
    const absl::StatusOr<v1::Plan> plan = PlanWith(from, to);
    EXPECT_TRUE(absl::IsInvalidArgument(plan.status())) << to;
    EXPECT_THAT(ErrorOf(plan), HasSubstr(error));
  }
  EXPECT_THAT(ErrorOf(PlanWith("", "", {{"N", "1"}})),
              HasSubstr(R"(has no parameter "N" to set; did you mean "n"?)"));
  EXPECT_THAT(ErrorOf(PlanWith("", "", {{"n", "1,000"}})), testing::StartsWith("--set: n = "));
  EXPECT_THAT(ErrorOf(PlanJob({}, {}, {}, Gpu())), HasSubstr("no variants"));
}

TEST(Planner, RulesOutOnlyTheVariantThatDoesNotFit) {
  for (const auto& [from, to, culprit, error] :
       std::initializer_list<std::tuple<const char*, const char*, int, const char*>>{
           {"group = [256]", "", 0, "CUDA does not choose a group size"},
           {"\"k.cl\"", "\"k.cl\"\nlaunch = { group = [2048] }", 1,
            ":20: a group of 2,048 threads is more than this device's 1,024"},
           {"\"k.cl\"", "\"k.cl\"\nlaunch = { threads = [1, 1, 128], group = [1, 1, 128] }", 1,
            "at most [1024, 1024, 64]"},
           {"threads = [\"n\"]\ngroup = [256]", "grid = [1, 70000]\ngroup = [1, 1]", 0,
            "grids are at most"},
           {R"("float2", count = "n")", R"("float2", count = "40Mi")", 1,
            R"(:5: "x" takes 320 MiB, but in OpenCL)"}}) {
    const v1::Plan plan = PlanWith(from, to).value();
    EXPECT_EQ(plan.variants(culprit).outcome().status(), VariantResult::INVALID) << to;
    EXPECT_THAT(plan.variants(culprit).outcome().message(), HasSubstr(error));
    EXPECT_EQ(plan.variants(1 - culprit).outcome().status(), VariantResult::STATUS_UNSPECIFIED)
        << to;
  }
}

TEST(Planner, SkipsWhatCanNeverRunAndFailsWhatShould) {
  v1::Device device = Gpu();
  device.mutable_apis(0)->set_state(v1::ApiSupport::NOT_APPLICABLE);
  device.mutable_apis(1)->set_state(v1::ApiSupport::BROKEN);
  const v1::Plan plan = PlanJob(JobFromText(kJob).value(), {}, {}, device).value();
  EXPECT_EQ(plan.variants(0).outcome().status(), VariantResult::SKIPPED);
  EXPECT_EQ(plan.variants(1).outcome().status(), VariantResult::UNAVAILABLE);
}

}  // namespace
}  // namespace gpucmp
