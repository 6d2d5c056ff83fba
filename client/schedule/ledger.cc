#include "client/schedule/ledger.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "common/device_selection.h"

namespace gpucmp {

Spot Ledger::SpotOf(uint32_t number, const v1::Result& result) const {
  return {number / work_.tasks(), number % work_.tasks(),
          DeviceKey(result.host(), result.device())};
}

void Ledger::Enrol(const v1::Roster& roster) {
  for (const std::string& device : roster.devices()) {
    done_.try_emplace(device, work_.tasks());
    devices_[roster.target()].insert(device);
  }
}

void Ledger::Enter(const Spot& spot) {
  auto& [device, tasks] = *done_.try_emplace(spot.device, work_.tasks()).first;
  tasks[spot.task] = true;
  if (spread_) done_.try_emplace("", work_.tasks()).first->second[spot.task] = true;
  devices_[spot.route].insert(spot.device);
  entered_.push_back({NumberOf(spot), &device});
}

Spot Ledger::operator[](size_t index) const {
  const Entry& entry = entered_[index];
  return {entry.number / work_.tasks(), entry.number % work_.tasks(), *entry.device};
}

void Ledger::Repeat(const std::vector<size_t>& indices) {
  for (const size_t index : indices) {
    const Spot spot = (*this)[index];
    repeats_.emplace(spot.device, spot.task);
    repeated_routes_.insert(spot.route);
  }
}

bool Ledger::WantsAnyOf(size_t route) const {
  if (repeating()) return repeated_routes_.contains(route);
  // It would take a wait in Slurm's queue to learn that all of a node's GPUs are done.
  const auto known = devices_.find(route);
  const int gpus = work_.routes[route].gpus;
  if (known == devices_.end() || gpus == 0 ||
      absl::EqualsIgnoreCase(work_.submissions[0].request.device(), "all"))
    return true;
  return std::ranges::count_if(known->second, [&](const std::string& device) {
           return !std::ranges::contains(done_.at(device), false);
         }) < gpus;
}

bool Ledger::Wants(const Spot& spot) const {
  if (repeating()) return repeats_.contains({spot.device, spot.task});
  const auto lacks = [&](const std::string& device) {
    const auto found = done_.find(device);
    return found == done_.end() || !found->second[spot.task];
  };
  // Of a host that cannot be reached, only the devices that it has shown before are known.
  const auto known = devices_.find(spot.route);
  if (spread_ || !spot.device.empty() || known == devices_.end()) return lacks(spot.device);
  return std::ranges::any_of(known->second, lacks);
}

}  // namespace gpucmp
