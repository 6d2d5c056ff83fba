#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "client/schedule/schedule.h"

namespace gpucmp {

// Which measurements of some work have their results, and so which are wanted.
class Ledger {
 public:
  // With `spread`, a result from any device will do.
  Ledger(const Work& work, bool spread) : work_(work), spread_(spread) {}

  // A spot's route and task as one number, for a saved run, and back.
  uint32_t NumberOf(const Spot& spot) const {
    return (spread_ ? 0 : spot.route) * work_.tasks() + spot.task;
  }
  Spot SpotOf(uint32_t number, const v1::Result& result) const;

  // From an earlier command: these devices are wanted even if their host does not answer now.
  void Enrol(const v1::Roster& roster);

  void Enter(const Spot& spot);
  // Those that were entered, in order.
  size_t size() const { return entered_.size(); }
  Spot operator[](size_t index) const;

  // From now on it wants only these again, by their places among those that were entered.
  void Repeat(const std::vector<size_t>& indices);
  bool repeating() const { return !repeats_.empty(); }

  bool WantsAnyOf(size_t route) const;
  bool Wants(const Spot& spot) const;

 private:
  struct Entry {
    uint32_t number;
    const std::string* device;  // A key of `done_`.
  };

  const Work& work_;
  bool spread_;
  std::unordered_map<std::string, std::vector<bool>> done_;  // Tasks, by device.
  std::map<size_t, std::set<std::string>> devices_;          // Those known, by route.
  std::vector<Entry> entered_;
  std::set<std::pair<std::string, size_t>> repeats_;
  std::set<size_t> repeated_routes_;
};

}  // namespace gpucmp
