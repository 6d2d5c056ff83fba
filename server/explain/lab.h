#pragma once

#include <string>
#include <vector>

#include "common/stats/timer.h"
#include "server/explain/explain.h"

namespace gpucmp {

// One time over another, and half the width of its 95% interval.
struct Ratio {
  double value = 1;
  double error = 0;
};

// Of two ratios that were measured apart.
Ratio operator/(const Ratio& above, const Ratio& below);

Ratio RatioOf(const v1::VariantResult& one, const v1::VariantResult& other,
              const TimerTraits& traits);

// Whether a ratio lies above 1 by more than chance and the timers account for, at times of `ns`.
bool Moves(const Ratio& ratio, double ns, const TimerTraits& traits);

// Why the variant's time in a rerun shows nothing; empty if it shows something.
std::string Flaw(const v1::Result& rerun, int variant);

// Whether two variants of a result have the same outputs, as far as any were checked.
bool Agree(const v1::Result& result, int one, int other);

// Runs changed variants as the job was run, and keeps what came of it in the job's result.
class Lab {
 public:
  // All three must outlive it.
  Lab(const v1::Plan& job, RunPlan run, v1::Result& result);

  // A result with one variant for each of `variants`, whatever goes wrong.
  v1::Result Run(v1::Plan::Purpose purpose, const std::vector<v1::VariantPlan>& variants,
                 const std::string& doing);

  const v1::Device& device() const { return frame_.device(); }
  const TimerTraits& traits() const { return traits_; }
  const absl::Status& cancelled() const { return cancelled_; }

 private:
  v1::Plan frame_;  // Without variants.
  RunPlan run_;
  v1::Result& result_;
  TimerTraits traits_;
  absl::Status cancelled_;
};

}  // namespace gpucmp
