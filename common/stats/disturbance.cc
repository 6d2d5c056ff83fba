#include "common/stats/disturbance.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/stats/estimate.h"
#include "common/stats/timer.h"

namespace gpucmp {
namespace {

// Each API compiles the canary in its own way, so each has its own usual time.
std::map<v1::Api, double> UsualCanaries(const v1::Result& result) {
  std::map<v1::Api, std::vector<double>> times;
  for (const v1::VariantResult& variant : result.variants()) {
    for (const v1::Block& block : variant.blocks())
      times[variant.api()].push_back(block.canary_ns());
  }
  std::map<v1::Api, double> usual;
  for (const auto& [api, values] : times) usual[api] = Median(values);
  return usual;
}

const char* Disturbance(const v1::Result& result, int round,
                        const std::map<v1::Api, double>& canaries) {
  if (result.rounds(round).telemetry().throttled()) {
    return "the clocks were cut for heat or by a power brake";
  }
  if (result.rounds(round).telemetry().uneven()) return "the APIs' turns had different clocks";
  const TimerTraits traits = TraitsOf(result.device());
  for (const v1::VariantResult& variant : result.variants()) {
    if (variant.status() != v1::VariantResult::OK) continue;
    const v1::Block& block = variant.blocks(round);
    if (block.waited_ns() > traits.longest_wait_ns) return "other work held the device";
    const double usual = canaries.at(variant.api());
    if (std::abs(block.canary_ns() - usual) >
        traits.canary_tolerance * usual + traits.resolution_ns) {
      return "a kernel of fixed work changed its speed";
    }
  }
  return "";
}

}  // namespace

void MarkDisturbances(v1::Result& result) {
  const std::map<v1::Api, double> canaries = UsualCanaries(result);
  std::map<std::string, int> causes;
  for (int round = 0; round < result.rounds_size(); ++round) {
    const std::string cause = Disturbance(result, round, canaries);
    result.mutable_rounds(round)->set_disturbance(cause);
    if (!cause.empty()) ++causes[cause];
  }

  v1::Conditions& conditions = *result.mutable_conditions();
  conditions.clear_detail();
  const int clean = CleanRounds(result);
  const int disturbed = result.rounds_size() - clean;
  // Where most rounds are disturbed, the rest are likely to be so too, only less visibly.
  if (disturbed > 0 && (disturbed > clean || clean < 2)) {
    const auto commonest = std::ranges::max_element(causes, {}, [](auto& c) { return c.second; });
    conditions.set_state(v1::Conditions::DISTURBED);
    conditions.set_detail(absl::StrCat(disturbed, " of ", result.rounds_size(),
                                       " rounds were disturbed: ", commonest->first));
  } else if (clean > 0 && conditions.foreign_load_percent() == 0 &&
             std::ranges::all_of(result.rounds(), &v1::Round::has_telemetry)) {
    conditions.set_state(v1::Conditions::QUIET);
  } else {
    conditions.set_state(v1::Conditions::UNKNOWN);
  }
}

int CleanRounds(const v1::Result& result) {
  return static_cast<int>(std::ranges::count_if(
      result.rounds(), [](const v1::Round& round) { return round.disturbance().empty(); }));
}

}  // namespace gpucmp
