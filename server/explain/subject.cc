#include "server/explain/subject.h"

#include <algorithm>
#include <ranges>

namespace gpucmp {
namespace {

double TimeOf(const v1::VariantResult& variant, int launch) {
  const v1::LaunchRecord& record = variant.launches(launch);
  return record.setup() ? 0 : variant.median_ns() * (record.has_share() ? record.share() : 1);
}

int Largest(const v1::VariantResult& variant, const v1::VariantResult* less) {
  const auto weight = [&](int launch) {
    return std::pair(!variant.launches(launch).setup(),
                     TimeOf(variant, launch) - (less != nullptr ? TimeOf(*less, launch) : 0));
  };
  return std::ranges::max(std::views::iota(0, variant.launches_size()), {}, weight);
}

}  // namespace

bool Subject::leaves_group_open() const {
  return std::ranges::any_of(plan.stages(),
                             [](const v1::Stage& stage) { return stage.group().empty(); });
}

uint32_t Subject::InPtx(uint32_t (v1::InstructionMix::*count)() const) const {
  uint32_t total = 0;
  for (int index = 0; index < seen.launches_size(); ++index) {
    if (!seen.launches(index).setup()) total += (seen.evidence().kernels(index).ptx().*count)();
  }
  return total;
}

void Pair::Focus() {
  const bool alike = std::ranges::equal(slow.seen.launches(), fast.seen.launches(), {},
                                        &v1::LaunchRecord::setup, &v1::LaunchRecord::setup);
  slow.focus = Largest(slow.seen, alike ? &fast.seen : nullptr);
  fast.focus = alike ? slow.focus : Largest(fast.seen, nullptr);
}

uint64_t Product(const Sizes& sizes) {
  return std::ranges::fold_left(sizes, uint64_t{1}, std::multiplies());
}

double MeanWidth(const v1::InstructionMix& mix) {
  double bytes = 0;
  double count = 0;
  for (const auto* accesses : {&mix.loads(), &mix.stores()}) {
    for (const auto& [width, times] : *accesses) {
      bytes += static_cast<double>(width) * times;
      count += times;
    }
  }
  return count == 0 ? 0 : bytes / count;
}

double SectorsPerRequest(const v1::Counters& counters) {
  return counters.sectors() / std::max(counters.requests(), 1.0);
}

uint32_t LoopWork(const v1::InstructionMix& mix) {
  uint32_t most = 0;
  for (const v1::InstructionMix::Loop& loop : mix.loops()) most = std::max(most, loop.work());
  return most;
}

}  // namespace gpucmp
