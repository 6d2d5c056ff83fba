#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "server/worker/buffer.h"
#include "server/worker/runtime.h"

namespace gpucmp {

// Tells the daemon what comes next: the phase, whose it is, and how many of its launches.
using Announce = std::function<void(v1::Activity::Phase, int variant, int launches)>;

// A variant on its way through a measurement.
struct Variant {
  int index = 0;  // In the plan.
  const v1::VariantPlan* plan = nullptr;
  v1::VariantResult* result = nullptr;
  Runtime* runtime = nullptr;
  BufferPool* pool = nullptr;
  std::shared_ptr<LoadedProgram> program;
  double checked_run_ns = 0;     // The host's time for the checked run.
  double longest_launch_ns = 0;  // The timer's, in that run.
  double run_ns = 0;             // The timer's latest reading for one run.
};

// A variant's launches on its buffers as they lie now. It is valid until they move.
struct Binding {
  std::vector<Buffer*> buffers;  // In the order of the plan's.
  std::vector<Launch> fill;      // Gives all buffers their first contents.
  std::vector<Launch> restore;   // The part of `fill` that each run needs anew.
  std::vector<Launch> run;
};

absl::StatusOr<Binding> Bind(const Variant& variant);

}  // namespace gpucmp
