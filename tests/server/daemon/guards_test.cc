// Which files the planner lets through to a compiler, and its limits.
#include <filesystem>
#include <functional>

#include "absl/strings/str_cat.h"
#include "common/files.h"
#include "server/daemon/planner/planner.h"
#include "tests/common/job/from_text.h"
#include "tests/fuzz/planning.h"
#include "tests/matchers.h"
#include "tests/property.h"

namespace gpucmp {
namespace {

using testing::HasSubstr;

std::string PlanChanged(const std::function<void(v1::Job&, v1::Variant&)>& change) {
  v1::Job job = JobFromText(kSoundJob).value();
  change(job, *job.mutable_variants(0));
  return ErrorOf(PlanJob(job, {}, {}, FuzzDevice()));
}

TEST(HeaderProperty, NoNameLeavesItsFolder) {
  int accepted = 0;
  ForSeeds(2000, [&](Dice& dice) {
    const std::string name = dice.Text({"/", "/", "..", ".", "a", "b.h", " -I", "\n", {0}}, 5);
    const bool folder = dice.Below(2) == 0;
    const std::string error = PlanChanged([&](v1::Job& /*job*/, v1::Variant& variant) {
      if (folder) return variant.mutable_headers()->add_include_dirs(name);
      variant.mutable_headers()->add_files()->set_name(name);
    });
    if (error != "OK") {
      EXPECT_THAT(error, HasSubstr("cannot name a header"));
      return;
    }
    ++accepted;
    EXPECT_TRUE(IsWithin((std::filesystem::path("/tree") / name).lexically_normal(), "/tree"))
        << name;
    EXPECT_EQ(name.find_first_of(std::string("\n\0", 2)), std::string::npos) << name;
  });
  EXPECT_GT(accepted, 100);
}

TEST(Limits, EachIsNamedInItsRefusal) {
  using Change = std::function<void(v1::Job&, v1::Variant&, int)>;
  for (const auto& [count, change, error] : std::vector<std::tuple<int, Change, const char*>>{
           {32, [](auto& job, auto&, int) { job.add_variants(); }, "at most 32 variants"},
           {256, [](auto& job, auto&, int) { job.add_data(); }, "at most 256 entries in [data]"},
           {256, [](auto&, auto& v, int) { v.add_launches(); }, "at most 256 launches"},
           {256, [](auto&, auto& v, int) { v.mutable_launches(0)->add_args("x"); },
            "256 arguments"},
           {257, [](auto&, auto& v, int) { v.mutable_headers()->add_files(); }, "256 headers"},
           {257, [](auto&, auto& v, int i) { (*v.mutable_defines())[absl::StrCat("D", i)]; },
            "256 defines"},
           {256, [](auto&, auto& v, int i) { (*v.mutable_params())[absl::StrCat("p", i)]; },
            "256 parameters"},
           {1, [](auto&, auto& v, int) { v.set_options(std::string(4097, ' ')); },
            "4,096 characters of options"},
           {1, [](auto&, auto& v, int) { v.set_name(std::string(1001, 'v')); },
            "1,000 characters in a name"},
           {1,
            [](auto&, auto& v, int) {
              v.mutable_source()->set_content(std::string((4 << 20) + 1, ' '));
            },
            "at most 4 MiB"},
           {65,
            [](auto& job, auto&, int) {
              v1::Expression& n = job.mutable_params()->at("n");
              n.set_text(absl::StrCat("(", n.text(), ")"));
            },
            "64"}}) {
    EXPECT_THAT(
        PlanChanged([&, &times = count, &once = change](v1::Job& job, v1::Variant& variant) {
          for (int index = 0; index < times; ++index) once(job, variant, index);
        }),
        HasSubstr(error));
  }
}

TEST(Limits, TheCapOnMemoryRulesAVariantOut) {
  const v1::Plan plan =
      PlanJob(JobFromText(kSoundJob).value(), {}, {}, FuzzDevice(), 1 << 20).value();
  EXPECT_EQ(plan.variants(0).outcome().status(), v1::VariantResult::INVALID);
  EXPECT_THAT(plan.variants(0).outcome().message(), HasSubstr("(--job-memory) gives a job 1 MiB"));
}

TEST(JobProperty, ADamagedFileGivesAPlanOrBlamesTheFile) {
  int planned = 0;
  ForSeeds(5000, [&](Dice& dice) {
    const absl::StatusOr<v1::Job> job = JobFromText(dice.Damage(kSoundJob));
    const absl::StatusOr<v1::Plan> plan =
        job.ok() ? PlanJob(*job, {}, {}, FuzzDevice()) : job.status();
    EXPECT_TRUE(IsSound(plan)) << plan.status();
    planned += static_cast<int>(plan.ok());
  });
  EXPECT_GT(planned, 50);
}

}  // namespace
}  // namespace gpucmp
