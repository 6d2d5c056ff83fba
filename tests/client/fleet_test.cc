#include <gmock/gmock.h>

#include <algorithm>
#include <ranges>

#include "absl/strings/str_split.h"
#include "client/report/gathered.h"
#include "common/fleet/diff.h"
#include "common/fleet/outliers.h"
#include "tests/common/fleet/simulated.h"

namespace gpucmp {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using Verdict = DeviceCheck::Verdict;
using Edit = std::function<void(int gpu, v1::Result&)>;

constexpr int kJobs = 10;

void Keep(int /*gpu*/, v1::Result& /*result*/) {}

void Slow(v1::Result& result, double factor) {
  for (v1::VariantResult& variant : *result.mutable_variants())
    variant.set_median_ns(variant.median_ns() * factor);
}

v1::Result Made(int gpu, int job, const Edit& edit) {
  v1::Result result = MadeUpResult(absl::StrCat("job", job), gpu);
  edit(gpu, result);
  return result;
}

// A result that `edit` leaves without a job is left out.
Gathered Fleet(int gpus, const Edit& edit = Keep, int jobs = kJobs) {
  Gathered gathered(false, std::nullopt);
  for (int gpu = 0; gpu < gpus; ++gpu) {
    for (int job = 0; job < jobs; ++job) {
      if (const v1::Result result = Made(gpu, job, edit); !result.job().empty())
        gathered.Add(result, false);
    }
  }
  return gathered;
}

// Repeats the suspects of a whole fleet, and returns how many there were.
size_t Repeat(Gathered& gathered, const Edit& edit) {
  const std::vector<size_t> suspects = gathered.Suspects();
  for (const size_t place : suspects)
    gathered.Add(Made(static_cast<int>(place / kJobs), static_cast<int>(place % kJobs), edit),
                 true);
  return suspects.size();
}

v1::Diff Diff(const Gathered& before, const Gathered& after, std::optional<double> threshold = {}) {
  return DiffFleets(before.table(), after.table(), after.run().failures(), threshold).diff;
}

std::vector<std::string> Regressions(const v1::Diff& diff) {
  std::vector<std::string> found;
  for (const v1::Cohort& cohort : diff.cohorts()) {
    for (const v1::Change* change : ChangesOf(cohort)) {
      if (IsRegression(*change)) found.push_back(change->kernel() + "@" + change->device());
    }
  }
  return found;
}

void SlowThird(int gpu, v1::Result& result) {
  if (gpu != 3) return;
  Slow(result, 1.2);
  result.mutable_rounds(0)->mutable_telemetry()->set_sm_clock_mhz(1410);
  result.mutable_rounds(0)->mutable_telemetry()->set_memory_clock_mhz(3201);
  result.mutable_state()->set_temperature_c(88);
  result.mutable_state()->set_power_limit_w(300);
  result.mutable_state()->set_link_generation(4);
  result.mutable_state()->set_link_width(8);
  result.mutable_state()->set_max_link_width(16);
}

void Renumber(int gpu, v1::Result& result) {
  result.mutable_device()->set_uuid(absl::StrCat("GPU-other-", gpu));
}

TEST(Outliers, AreNamedOnceARepeatConfirmsThem) {
  Gathered fleet = Fleet(8, SlowThird);
  EXPECT_EQ(fleet.exit(), Exit::kOk);
  EXPECT_THAT(RenderFleet(fleet), HasSubstr("1 stood out, without a second measurement"));
  EXPECT_THAT(fleet.Suspects(), ElementsAre(30, 31));
  Repeat(fleet, SlowThird);
  EXPECT_THAT(fleet.Suspects(), IsEmpty());
  EXPECT_EQ(fleet.exit(), Exit::kFinding);
  EXPECT_THAT(RenderFleet(fleet),
              HasSubstr("gpu000:3  the whole run  +20.0%  +20.0%  1410/3201 MHz, 88 °C, limit 300 "
                        "W, PCIe 4 x8 of 16"));
}

TEST(Outliers, MayBeSlowInHalfOfTheKernels) {
  const auto half = [](int gpu, v1::Result& result) {
    if (gpu == 3 && result.job() > "job3") Slow(result, 1.04);
  };
  Gathered fleet = Fleet(8, half);
  Repeat(fleet, half);
  EXPECT_EQ(fleet.exit(), Exit::kFinding);
}

TEST(Outliers, AFlukeIsNeitherNamedNorARegression) {
  const auto fluke = [](int gpu, v1::Result& result) {
    if (gpu == 3 && result.job() == "job4") Slow(result, 1.5);
  };
  Gathered fleet = Fleet(8, fluke);
  EXPECT_EQ(Repeat(fleet, Keep), 1);
  EXPECT_EQ(fleet.exit(), Exit::kOk);
  EXPECT_THAT(RenderFleet(fleet), HasSubstr("No outlier among 8 GPUs."));
  EXPECT_EQ(Diff(Fleet(8), fleet).exit_status(), 0);
}

TEST(Outliers, NeedPeersAndTrustworthyTimes) {
  EXPECT_THAT(Fleet(4, SlowThird).Suspects(), IsEmpty());
  const std::vector<Edit> excuses = {
      [](int, v1::Result& own) { own.mutable_device()->set_kind(v1::Device::CPU); },
      [](int, v1::Result& own) { own.mutable_definition()->mutable_probe(); },
      [](int, v1::Result& own) { own.mutable_conditions()->set_state(v1::Conditions::DISTURBED); },
      [](int gpu, v1::Result& own) { own.mutable_device()->set_name(gpu == 3 ? "Old" : "New"); },
      [](int gpu, v1::Result& own) { own.mutable_definition()->set_version(gpu == 3 ? 1 : 2); },
      [](int gpu, v1::Result& own) { (*own.mutable_params())["n"] = gpu == 3 ? 1 : 2; }};
  for (const Edit& excuse : excuses) {
    const Gathered fleet = Fleet(8, [&](int gpu, v1::Result& result) {
      SlowThird(gpu, result);
      excuse(gpu, result);
    });
    EXPECT_THAT(fleet.Suspects(), IsEmpty()) << &excuse - excuses.data();
  }
}

TEST(Outliers, SuspectsAreBounded) {
  const auto many = [](int gpu, v1::Result& result) { Slow(result, gpu % 4 == 0 ? 1.3 : 1); };
  Gathered fleet = Fleet(600, many);
  EXPECT_FALSE(fleet.whole());
  EXPECT_THAT(fleet.run().results(), IsEmpty());
  EXPECT_EQ(Repeat(fleet, many), kMostSuspects);
  EXPECT_THAT(fleet.Suspects(), IsEmpty());
}

TEST(RenderFleet, AThousandGpusFitOneScreen) {
  Gathered fleet = Fleet(
      1000,
      [](int gpu, v1::Result& result) {
        result.mutable_device()->set_driver(gpu < 900 ? "2.0" : "1.0");
        if (gpu < 984 || result.job() != "job7") return;
        result.mutable_variants(1)->set_status(v1::VariantResult::BUILD_FAILED);
        result.mutable_variants(1)->set_message("k.cl:3: no such name\nmore");
      },
      35);
  v1::Failure failure;
  failure.set_obstacle(v1::Failure::UNREACHABLE);
  for (const char* host : {"gpu200", "gpu201"}) {
    failure.set_host(host);
    fleet.Add(failure);
  }
  const std::string text = RenderFleet(fleet);
  EXPECT_THAT(text, HasSubstr("job7 (opencl) on 16 devices of gpu[123-124]: does not build: k.cl"));
  EXPECT_THAT(text, HasSubstr("2 failures, unreachable: gpu[200-201]"));
  EXPECT_THAT(text, HasSubstr("job34"));
  const std::vector<std::string> lines = absl::StrSplit(text, '\n');
  EXPECT_LE(lines.size(), 50) << text;
  for (const std::string& line : lines) EXPECT_LE(line.size(), 100) << line;
  EXPECT_EQ(fleet.exit(), Exit::kBadInput);
}

TEST(Diff, BlamesTheKernelTheDeviceOrThePair) {
  const Gathered before = Fleet(8);
  EXPECT_THAT(Regressions(Diff(before, Fleet(8, SlowThird))), ElementsAre("@gpu000:3"));
  const auto slow_where = [](const std::function<bool(int)>& chosen) {
    return Fleet(8, [&](int gpu, v1::Result& result) {
      if (chosen(gpu) && result.job() == "job2") result.mutable_variants(1)->set_median_ns(1.1e6);
    });
  };
  EXPECT_THAT(Regressions(Diff(before, slow_where([](int) { return true; }))),
              ElementsAre("job2 (opencl)@"));
  EXPECT_THAT(Regressions(Diff(before, slow_where([](int gpu) { return gpu == 5; }))),
              ElementsAre("job2 (opencl)@gpu000:5"));
  EXPECT_EQ(Regressions(Diff(before, slow_where([](int gpu) { return gpu < 4; }))).size(), 4);
}

TEST(Diff, ManyUnequalChangesAreNotTakenForNoise) {
  double factor = 1.1;
  const Gathered after = Fleet(1, [&](int, v1::Result& result) { Slow(result, factor += 0.1); });
  EXPECT_GE(Regressions(Diff(Fleet(1), after)).size(), 2 * kJobs);
}

TEST(Diff, OneJobOnOneGpuAssumesMoreNoise) {
  const auto diff = [](double factor, std::optional<double> threshold) {
    return Diff(Fleet(1, Keep, 1),
                Fleet(1, [&](int, v1::Result& own) { Slow(own, factor); }, 1), threshold);
  };
  EXPECT_TRUE(diff(1, {}).cohorts(0).noise_assumed());
  EXPECT_EQ(diff(1.01, {}).exit_status(), 0);
  EXPECT_EQ(diff(1.05, {}).exit_status(), 1);
  EXPECT_EQ(diff(0.5, {}).exit_status(), 0);
  EXPECT_EQ(diff(1, 0.03).exit_status(), 0);
  EXPECT_EQ(diff(1.03, 0.03).exit_status(), 3);
  EXPECT_EQ(diff(1.07, 0.03).exit_status(), 1);
  EXPECT_EQ(diff(1.05, 0.1).exit_status(), 0);
}

TEST(Diff, ACpuOrAProbeNeedsALargeChange) {
  const std::vector<Edit> kinds = {
      [](int, v1::Result& own) { own.mutable_device()->set_kind(v1::Device::CPU); },
      [](int, v1::Result& own) { own.mutable_definition()->mutable_probe(); }};
  for (const Edit& kind : kinds) {
    const auto status = [&](double factor, std::optional<double> threshold) {
      const Gathered after = Fleet(1, [&](int gpu, v1::Result& result) {
        kind(gpu, result);
        Slow(result, factor);
      });
      return Diff(Fleet(1, kind), after, threshold).exit_status();
    };
    EXPECT_EQ(status(1.6, {}), 0);
    EXPECT_EQ(status(4, {}), 1);
    EXPECT_EQ(status(1, 0.03), 3);
  }
}

TEST(Diff, PairsByModelOnlyWithoutTheSameDevices) {
  const v1::Diff others = Diff(Fleet(8), Fleet(8, [](int gpu, v1::Result& result) {
                                 Renumber(gpu, result);
                                 if (result.job() == "job1") Slow(result, 1.05);
                               }));
  EXPECT_EQ(others.cohorts(0).pairing(), v1::Cohort::MODEL);
  EXPECT_THAT(Regressions(others), ElementsAre("job1 (cuda)@", "job1 (opencl)@"));
  EXPECT_THAT(others.missing_after(), IsEmpty());

  const v1::Diff swapped = Diff(Fleet(8), Fleet(8, [](int gpu, v1::Result& result) {
                                  if (gpu == 2) Renumber(gpu, result);
                                }));
  EXPECT_EQ(swapped.cohorts(0).pairing(), v1::Cohort::UUID);
  EXPECT_THAT(swapped.missing_after(0).devices(), ElementsAre("gpu000:2"));
  EXPECT_THAT(swapped.missing_before(0).devices(), ElementsAre("gpu000:2"));
  EXPECT_EQ(swapped.exit_status(), 3);
}

TEST(Diff, NeverComparesOtherWork) {
  const std::vector<Edit> others = {
      [](int, v1::Result& own) { own.mutable_definition()->set_version(2); },
      [](int, v1::Result& own) { (*own.mutable_params())["n"] = 2; },
      [](int, v1::Result& own) { own.mutable_settings()->set_cache(v1::Settings::WARM); },
      [](int, v1::Result& own) { own.mutable_device()->set_name("Other"); },
      [](int, v1::Result& own) { own.mutable_conditions()->set_state(v1::Conditions::DISTURBED); }};
  for (const Edit& other : others) {
    const v1::Diff diff = Diff(Fleet(2), Fleet(2, other));
    EXPECT_EQ(diff.pairs(), 0) << &other - others.data();
    EXPECT_EQ(diff.exit_status(), 3);
  }
}

TEST(Diff, TellsJobsOfOneNameApartByTheirSources) {
  const auto run = [](std::initializer_list<std::pair<const char*, double>> jobs) {
    Gathered gathered(false, std::nullopt);
    for (const auto& [digest, factor] : jobs) {
      v1::Result result = MadeUpResult("job", 0);
      result.mutable_definition()->set_version(0);
      result.set_job_digest(digest);
      Slow(result, factor);
      gathered.Add(result, false);
    }
    return gathered;
  };
  const v1::Diff edited = Diff(run({{"a", 1}, {"b", 5}}), run({{"c", 5}, {"a", 1}}));
  EXPECT_EQ(edited.exit_status(), 0);
  EXPECT_EQ(edited.pairs(), 4);
  EXPECT_THAT(edited.environment(0).kernels(), ElementsAre("job (cuda)", "job (opencl)"));
  EXPECT_EQ(Diff(run({{"a", 1}, {"b", 5}}), run({{"c", 5}, {"d", 1}})).pairs(), 0);
}

TEST(CheckDevices, GivesEachDeviceItsVerdict) {
  const Gathered fresh = Fleet(
      7,
      [](int gpu, v1::Result& result) {
        SlowThird(gpu, result);
        if (gpu == 1) Renumber(gpu, result);
        if (gpu == 2) result.mutable_variants(0)->set_status(v1::VariantResult::FAULTED);
        if (gpu == 4) result.mutable_device()->set_name("Other");
        if (gpu == 5 && result.job() == "job0")
          result.mutable_conditions()->set_state(v1::Conditions::DISTURBED);
        if (gpu == 6) Renumber(gpu, result);
        if (gpu == 6 && result.job() == "job1") Slow(result, 1.3);
      },
      3);
  const std::vector<DeviceCheck> checks = CheckDevices(Fleet(8).table(), fresh.table(), {});
  EXPECT_THAT(std::vector(std::from_range, checks | std::views::transform(&DeviceCheck::verdict)),
              ElementsAre(Verdict::kFine, Verdict::kFine, Verdict::kBroken, Verdict::kSlower,
                          Verdict::kNothingToCompare, Verdict::kUndecided, Verdict::kSlower));
  EXPECT_FALSE(checks[0].by_model);
  EXPECT_TRUE(checks[1].by_model);
  EXPECT_EQ(checks[2].broken[0], "job0 (cuda) faults");
  EXPECT_NEAR(checks[3].slower[0].ratio(), 1.2, 1e-6);
  EXPECT_THAT(checks[5].not_compared, Not(IsEmpty()));
  EXPECT_EQ(checks[6].slower.size(), 2);
}

}  // namespace
}  // namespace gpucmp
