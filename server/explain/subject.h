#pragma once

#include <optional>
#include <string>

#include "gpucmp/v1/worker.pb.h"
#include "server/explain/lab.h"

namespace gpucmp {

// A variant that has been measured, perhaps with changes.
struct Subject {
  v1::Api api() const { return plan.outcome().api(); }
  const v1::ProgramSource& program() const { return plan.program(); }
  bool has_source() const { return program().source().format() == v1::Source::FORMAT_UNSPECIFIED; }
  // Whether the driver chooses the groups of any launch.
  bool leaves_group_open() const;

  // Of the launch in focus.
  const v1::LaunchRecord& record() const { return seen.launches(focus); }
  const v1::Resources& resources() const { return record().resources(); }
  const v1::KernelEvidence& kernel() const { return seen.evidence().kernels(focus); }

  // The sum of a count over the PTX of all timed kernels.
  uint32_t InPtx(uint32_t (v1::InstructionMix::*count)() const) const;

  std::string name;      // The user's, whatever has been changed.
  v1::VariantPlan plan;  // Its outcome has a name that tells the changes.
  v1::VariantResult seen;
  int focus = 0;
  // In the loop that measured its crossover, its time over that of the loop's first variant.
  std::optional<Ratio> at_home = std::nullopt;
};

struct Pair {
  // Sets each one's focus on the launch that makes most of the gap.
  void Focus();

  // Whether both have PTX.
  bool has_ptx() const { return slow.kernel().has_ptx() && fast.kernel().has_ptx(); }

  bool has_one_source() const {
    return slow.program().source().content() == fast.program().source().content();
  }

  Subject slow;
  Subject fast;
};

using Sizes = google::protobuf::RepeatedField<uint64_t>;

uint64_t Product(const Sizes& sizes);

// The mean bytes of a load or store of global memory; 0 without any.
double MeanWidth(const v1::InstructionMix& mix);

// 4 where a warp's loads and stores of floats merge, and 0 without counters.
double SectorsPerRequest(const v1::Counters& counters);

// The work in the largest loop; 0 without a loop.
uint32_t LoopWork(const v1::InstructionMix& mix);

}  // namespace gpucmp
