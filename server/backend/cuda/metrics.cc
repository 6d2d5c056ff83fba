#include "server/backend/cuda/metrics.h"

#include <array>
#include <cmath>

namespace gpucmp {
namespace {

using Counters = v1::Counters;

// A counter is the sum of one or two metrics.
struct Sum {
  void (Counters::*set)(double);
  const char* first;
  const char* second = nullptr;
};

constexpr std::array kSums = std::to_array<Sum>({
    {&Counters::set_instructions, "smsp__inst_executed.sum"},
    {&Counters::set_double_instructions, "sm__inst_executed_pipe_fp64.sum"},
    {&Counters::set_requests, "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum",
     "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum"},
    {&Counters::set_sectors, "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
     "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"},
    {&Counters::set_stack_requests, "smsp__inst_executed_op_local_ld.sum",
     "smsp__inst_executed_op_local_st.sum"},
    {&Counters::set_shared_requests, "smsp__inst_executed_op_shared_ld.sum",
     "smsp__inst_executed_op_shared_st.sum"},
    {&Counters::set_bank_conflicts, "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"},
    {&Counters::set_l2_sectors, "lts__t_sectors.sum"},
    {&Counters::set_dram_bytes, "dram__bytes.sum"},
    {&Counters::set_l1_hit_percent, "l1tex__t_sector_hit_rate.pct"},
    {&Counters::set_l2_hit_percent, "lts__t_sector_hit_rate.pct"},
});

constexpr std::array kAtomics = {"l1tex__t_requests_pipe_lsu_mem_global_op_atom.sum",
                                 "l1tex__t_requests_pipe_lsu_mem_global_op_red.sum",
                                 "smsp__inst_executed_op_shared_atom.sum"};

// A unit's time is its work over its peak for a cycle, over its clock. CUPTI's own percentages are
// of a span that includes the host's delays, and its reading of the multiprocessors' clock differs
// by a fifth between two variants, so their highest clock stands for it.
struct Unit {
  void (Counters::*set)(double);
  const char* work;
  const char* peak;
  const char* own_clock = nullptr;
};

constexpr std::array kUnits = std::to_array<Unit>({
    {&Counters::set_issue_ns, "smsp__inst_executed.sum", "smsp__inst_executed.sum.peak_sustained"},
    {&Counters::set_integer_ns, "sm__inst_executed_pipe_alu.sum",
     "sm__inst_executed_pipe_alu.sum.peak_sustained"},
    {&Counters::set_double_ns, "sm__inst_executed_pipe_fp64.sum",
     "sm__inst_executed_pipe_fp64.sum.peak_sustained"},
    {&Counters::set_special_ns, "sm__inst_executed_pipe_xu.sum",
     "sm__inst_executed_pipe_xu.sum.peak_sustained"},
    {&Counters::set_l1_ns, "l1tex__data_pipe_lsu_wavefronts.sum",
     "l1tex__data_pipe_lsu_wavefronts.sum.peak_sustained"},
    {&Counters::set_l2_ns, "lts__t_sectors.sum", "lts__t_sectors.sum.peak_sustained",
     "lts__cycles_elapsed.avg.per_second"},
});

}  // namespace

std::vector<const char*> MetricNames() {
  std::vector<const char*> names;
  for (const Sum& sum : kSums) {
    names.push_back(sum.first);
    if (sum.second != nullptr) names.push_back(sum.second);
  }
  names.append_range(kAtomics);
  for (const Unit& unit : kUnits) {
    names.insert(names.end(), {unit.work, unit.peak});
    if (unit.own_clock != nullptr) names.push_back(unit.own_clock);
  }
  return names;
}

Counters CountersFrom(std::span<const double> values, double clock_hz) {
  const auto finite = [](double value) { return std::isfinite(value) ? value : 0; };
  auto take = [&, index = size_t{0}]() mutable { return finite(values[index++]); };
  Counters counters;
  for (const Sum& sum : kSums) {
    const double first = take();
    (counters.*sum.set)(first + (sum.second != nullptr ? take() : 0));
  }
  for (size_t index = 0; index < kAtomics.size(); ++index)
    counters.set_atomics(counters.atomics() + take());
  for (const Unit& unit : kUnits) {
    const double work = take();
    const double peak = take();
    const double hz = unit.own_clock != nullptr ? take() : clock_hz;
    (counters.*unit.set)(finite(std::round(1e9 * work / peak / hz)));
  }
  return counters;
}

}  // namespace gpucmp
