// Whole measurements on simulated samples, with the stopping rule in force.
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <iostream>
#include <random>

#include "common/stats/stopping.h"
#include "server/worker/sampler.h"
#include "tests/common/stats/made_up.h"

namespace gpucmp {
namespace {

constexpr double kBaselineNs = 200e3;
constexpr int kTrials = 1000;

// Each is a share of the time.
struct Noise {
  const char* name;
  double sample = 0.003;   // Independent for each sample.
  double block = 0.003;    // For each variant and round, as from its buffers' place.
  double correlation = 0;  // Of a variant's neighbouring blocks.
  double drift = 0;        // Added with every block, whosever it is.
  double wander = 0;       // A random walk, likewise.
  double outliers = 0;     // The chance that a sample, or a block, is up to twice as long.
};

void PrintTo(const Noise& noise, std::ostream* out) { *out << noise.name; }

v1::Comparison Simulate(const Noise& noise, double ratio, std::mt19937_64& random) {
  std::normal_distribution<double> normal;
  std::uniform_real_distribution<double> uniform;
  const auto outlier = [&] { return uniform(random) < noise.outliers ? 1 + uniform(random) : 1; };
  v1::Result result = TwoVariants();
  StoppingRule rule;
  std::array<double, 2> own = {normal(random), normal(random)};
  double shared = 1;
  do {
    AddRound(result, {0, 0});
    for (size_t turn = 0; turn < 2; ++turn) {
      const size_t index = WhoseTurn(result.rounds_size() - 1, turn, 2);
      shared += noise.drift + noise.wander * normal(random);
      own[index] = noise.correlation * own[index] +
                   std::sqrt(1 - noise.correlation * noise.correlation) * normal(random);
      const double time = kBaselineNs * (index == 0 ? 1 : ratio) * shared *
                          (1 + noise.block * own[index]) * outlier();
      v1::Block& block =
          *result.mutable_variants(static_cast<int>(index))->mutable_blocks()->rbegin();
      block.clear_raw_ns();
      for (int i = 0; i < 3; ++i)
        block.add_raw_ns(kFloorNs + time * (1 + noise.sample * normal(random)) * outlier());
      block.set_floor_ns(0, kFloorNs + 100 * normal(random));
    }
  } while (!rule.Done(result, 0.01 * result.rounds_size()));
  return result.comparisons(0);
}

class Coverage : public testing::TestWithParam<Noise> {
 protected:
  template <typename Predicate>
  double Share(double ratio, Predicate holds) {
    int count = 0;
    for (int trial = 0; trial < kTrials; ++trial)
      count += holds(Simulate(GetParam(), ratio, random_)) ? 1 : 0;
    const double share = static_cast<double>(count) / kTrials;
    std::cout << "share: " << share << "\n";
    return share;
  }

 private:
  std::mt19937_64 random_{1};
};

TEST_P(Coverage, TheIntervalHoldsTheTruth) {
  constexpr double kRatio = 1.05;
  const double covered = Share(kRatio, [&](const v1::Comparison& comparison) {
    // Without the allowance for the timers' resolution, which the simulation does not need.
    const double allowance = 1 + 250 / kBaselineNs;
    return comparison.ratio_low() * allowance <= kRatio &&
           kRatio <= comparison.ratio_high() / allowance;
  });
  EXPECT_GE(covered, 0.93);
  EXPECT_LE(covered, 0.995);
}

TEST_P(Coverage, EqualKernelsAreTheSame) {
  EXPECT_GE(Share(1, [](const v1::Comparison& c) { return c.verdict() == v1::Comparison::SAME; }),
            0.99);
}

TEST_P(Coverage, TwoPerCentIsFound) {
  EXPECT_GE(
      Share(1.02, [](const v1::Comparison& c) { return c.verdict() == v1::Comparison::SLOWER; }),
      0.99);
}

INSTANTIATE_TEST_SUITE_P(
    Simulated, Coverage,
    testing::Values(Noise{.name = "quiet", .block = 0.001},
                    Noise{.name = "placement", .block = 0.01},
                    Noise{.name = "drift", .drift = 0.0005, .wander = 0.001},
                    Noise{.name = "outliers", .outliers = 0.05},
                    Noise{.name = "correlation", .block = 0.005, .correlation = 0.5},
                    Noise{.name = "all",
                          .block = 0.005,
                          .correlation = 0.4,
                          .drift = 0.0002,
                          .wander = 0.001,
                          .outliers = 0.03}),
    [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace gpucmp
