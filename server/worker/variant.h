#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "server/worker/buffer.h"
#include "server/worker/runtime.h"

namespace gpucmp {

// Tells the daemon what comes next: the phase, whose it is, and how many of its launches.
using Announce = std::function<void(v1::Activity::Phase, int variant, int launches)>;

struct Binding;

// A variant on its way through a measurement.
struct Variant {
  int index = 0;  // In the plan.
  const v1::VariantPlan* plan = nullptr;
  v1::VariantResult* result = nullptr;
  Runtime* runtime = nullptr;
  BufferPool* pool = nullptr;
  std::shared_ptr<LoadedProgram> program;
  std::vector<int> kernels;      // The program's, for each stage.
  double first_launches_ns = 0;  // The host's time for each stage's first, in the checked run.
  double longest_launch_ns = 0;  // The timer's, in that run.
  double run_ns = 0;             // The timer's latest reading for one run.
  // Where present, the host's clock times this in place of a run. It may hold the runtime's memory.
  std::function<absl::Status(const Binding&)> probe = nullptr;
};

// A variant's launches on given memory.
struct Pipeline {
  // `memories` are in the order of the plan's buffers.
  Pipeline(const Variant& variant, std::vector<Memory*> memories);

  // Copies the data of the plan's symbols into the program's variables.
  absl::Status FillSymbols(const Variant& variant) const;

  std::vector<Memory*> memories;
  std::vector<Launch> setup;
  std::vector<Launch> run;
};

// A variant on its buffers as they lie now. It is valid until they move.
struct Binding {
  std::vector<Buffer*> buffers;  // In the order of the plan's.
  std::vector<Launch> fill;      // Gives all buffers their first contents.
  std::vector<Launch> restore;   // The part of `fill` that each run needs anew.
  Pipeline pipeline;
};

absl::StatusOr<Binding> Bind(const Variant& variant);

// Readies a run: `fills`, which are the binding's `fill` or `restore`, the symbols and the set-up.
absl::Status Ready(const Variant& variant, const Binding& binding, std::span<const Launch> fills);

}  // namespace gpucmp
