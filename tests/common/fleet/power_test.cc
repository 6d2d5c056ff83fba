// How often a real slowdown is found, and how often one is reported that is not there.
// GPUCMP_FLEETS sets the number of fleets of each size, for the figures in docs/figures.md.
#include <gmock/gmock.h>

#include <algorithm>
#include <iostream>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "common/environment.h"
#include "common/fleet/diff.h"
#include "common/fleet/outliers.h"
#include "tests/common/fleet/simulated.h"

namespace gpucmp {
namespace {

constexpr double kSlowdown = 1.03;

double Unchanged(int /*gpu*/, size_t /*kernel*/) { return 1; }

class Power : public testing::TestWithParam<int> {
 protected:
  FleetTable Measure(const Timing& timing) const {
    FleetTable table;
    ForEachResult(kernels, 0, gpus, timing,
                  [&](const v1::Result& made) { table.Add(made, false); });
    return table;
  }

  // As `run` does it, with the suspects measured again.
  Screening MeasureAndScreen(const Timing& first, const Timing& again) const {
    FleetTable table = Measure(first);
    const size_t jobs = kernels.size() / 2;
    for (const size_t suspect : Screen(table).suspects) {
      ForEachResult(kernels, static_cast<int>(suspect / jobs), 1, again,
                    [&](const v1::Result& made) {
                      if (made.job() == kernels[2 * (suspect % jobs)].job) table.Add(made, true);
                    });
    }
    return Screen(table);
  }

  int Fleets() const {
    int fleets = 0;
    return absl::SimpleAtoi(Getenv("GPUCMP_FLEETS"), &fleets) ? fleets
                                                              : std::clamp(400 / gpus, 1, 40);
  }

  void Print(const char* what, int count) const {
    std::cout << absl::StrFormat("%d GPUs, %s: %d of %d\n", gpus, what, count, Fleets());
  }

  const std::vector<MeasuredKernel> kernels = ReadMeasuredNoise();
  const int gpus = GetParam();
};

bool Any(const v1::Diff& diff, const std::function<bool(const v1::Change&)>& wanted) {
  return std::ranges::any_of(ChangesOf(diff.cohorts(0)),
                             [&](const v1::Change* change) { return wanted(*change); });
}

TEST_P(Power, OfDiff) {
  std::vector<size_t> candidates;
  for (size_t kernel = 0; kernel < kernels.size(); ++kernel) {
    if (SimulatedFleet::IsLong(kernels[kernel])) candidates.push_back(kernel);
  }
  int alarms = 0;
  int kernels_found = 0;
  int gpus_found = 0;
  for (int seed = 0; seed < Fleets(); ++seed) {
    SimulatedFleet fleet(kernels, gpus, seed);
    const FleetTable before = Measure(fleet.NewRun(Unchanged));
    const auto diff = [&](const std::function<double(int, size_t)>& factor) {
      return DiffFleets(before, Measure(fleet.NewRun(factor)), {}, std::nullopt).diff;
    };
    // A gain that is not there is a false alarm too.
    alarms += static_cast<int>(Any(diff(Unchanged), [](const v1::Change& change) {
      return change.verdict() != v1::Change::NOT_SHOWN;
    }));
    const size_t slow_kernel = candidates[seed % candidates.size()];
    const std::string label = before.KernelLabels()[slow_kernel];
    kernels_found += static_cast<int>(
        Any(diff([&](int, size_t kernel) { return kernel == slow_kernel ? kSlowdown : 1; }),
            [&](const v1::Change& change) {
              return IsRegression(change) && change.kernel() == label &&
                     std::cmp_equal(change.pairs(), gpus);
            }));
    const int slow_gpu = seed % gpus;
    gpus_found +=
        static_cast<int>(Any(diff([&](int gpu, size_t) { return gpu == slow_gpu ? kSlowdown : 1; }),
                             [&](const v1::Change& change) {
                               return IsRegression(change) && change.kernel().empty() &&
                                      change.device() == before.devices()[slow_gpu].label;
                             }));
  }
  Print("false alarms", alarms);
  Print("slower kernel found", kernels_found);
  Print("slower GPU found", gpus_found);
  EXPECT_LE(alarms, 0.05 * Fleets());
  EXPECT_GE(kernels_found, 0.95 * Fleets());
  EXPECT_GE(gpus_found, 0.95 * Fleets());
}

TEST_P(Power, OfOutliers) {
  int alarms = 0;
  int unlike_alarms = 0;
  int found = 0;
  for (int seed = 0; seed < Fleets(); ++seed) {
    SimulatedFleet fleet(kernels, gpus, seed);
    alarms += static_cast<int>(
        !MeasureAndScreen(fleet.NewRun(Unchanged), fleet.NewRun(Unchanged)).outliers.empty());
    SimulatedFleet unlike(kernels, gpus, seed, 4);
    unlike_alarms += static_cast<int>(
        !MeasureAndScreen(unlike.NewRun(Unchanged), unlike.NewRun(Unchanged)).outliers.empty());
    const int slow_gpu = seed % gpus;
    const auto factor = [&](int gpu, size_t) { return gpu == slow_gpu ? kSlowdown : 1; };
    found += static_cast<int>(
        std::ranges::contains(MeasureAndScreen(fleet.NewRun(factor), fleet.NewRun(factor)).outliers,
                              static_cast<uint32_t>(slow_gpu), &Outlier::device));
  }
  Print("false outliers", alarms);
  Print("false outliers where GPUs differ four times as much", unlike_alarms);
  Print("outlier found", found);
  EXPECT_LE(alarms, 0.05 * Fleets());
  EXPECT_LE(unlike_alarms, 0.1 * Fleets());
  if (gpus == 1) {
    EXPECT_EQ(found, 0);
  } else {
    EXPECT_GE(found, 0.95 * Fleets());
  }
}

INSTANTIATE_TEST_SUITE_P(Fleets, Power, testing::Values(1, 8, 200, 1000),
                         testing::PrintToStringParamName());

// Each of the twenty real runs, with these of its kernels.
std::vector<FleetTable> RealRuns(const std::vector<MeasuredKernel>& kernels) {
  std::vector<FleetTable> runs(kernels.at(0).ns.size());
  EXPECT_EQ(runs.size(), 20);
  for (size_t run = 0; run < runs.size(); ++run) {
    const auto timing = [&](int, size_t kernel) {
      return std::pair(kernels[kernel].ns[run], kernels[kernel].error_ns[run]);
    };
    ForEachResult(kernels, 0, 1, timing,
                  [&](const v1::Result& made) { runs[run].Add(made, false); });
  }
  return runs;
}

void ExpectNoChange(const std::vector<FleetTable>& runs, std::optional<double> threshold) {
  for (size_t before = 0; before < runs.size(); ++before) {
    for (size_t after = 0; after < before; ++after) {
      const v1::Diff diff = DiffFleets(runs[before], runs[after], {}, threshold).diff;
      EXPECT_EQ(diff.exit_status(), 0);
      for (const v1::Change* change : ChangesOf(diff.cohorts(0)))
        EXPECT_EQ(change->verdict(), v1::Change::NOT_SHOWN) << change->ShortDebugString();
    }
  }
}

TEST(RealRuns, EveryPairPassesThreePerCent) { ExpectNoChange(RealRuns(ReadMeasuredNoise()), 0.03); }

TEST(RealRuns, NoJobAloneShowsAChange) {
  const std::vector<MeasuredKernel> kernels = ReadMeasuredNoise();
  ASSERT_EQ(kernels.size(), 70);
  for (size_t first = 0; first < kernels.size(); first += 2)
    ExpectNoChange(RealRuns({kernels[first], kernels[first + 1]}), std::nullopt);
}

}  // namespace
}  // namespace gpucmp
