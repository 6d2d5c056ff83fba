#include <algorithm>
#include <ranges>
#include <thread>

#include "client/farm/in_parallel.h"
#include "client/schedule/host.h"

namespace gpucmp {
namespace {

// All tasks on some of a host's devices: one after the other, and each on all of them at once.
class Convoy {
 public:
  // `lost` holds why devices are not to be tried; under the empty key, the whole host.
  Convoy(Farm& farm, const Host& host, size_t route, Failures lost)
      : farm_(farm), host_(host), route_(route), lost_(std::move(lost)) {}

  void Run(std::span<const Unit> units) {
    const auto tasks = std::views::iota(size_t{0}, farm_.work.tasks());
    const auto wanted = [&](size_t task) {
      return std::vector(std::from_range, units | std::views::filter([&](const Unit& unit) {
                                            return farm_.sink.Wants({route_, task, unit.key});
                                          }));
    };
    size_t count = 0;
    for (const size_t task : tasks) count += wanted(task).size();
    farm_.sink.Expect(count);
    for (const size_t task : tasks) RunTask(task, wanted(task));
  }

 private:
  void RunTask(size_t task, std::vector<Unit> units) {
    for (int attempt = 1;; ++attempt) {
      std::erase_if(units, [&](const Unit& unit) {
        const auto lost = lost_.find(lost_.contains(unit.key) ? unit.key : "");
        if (lost != lost_.end()) host_.Fail(task, unit, lost->second);
        return lost != lost_.end();
      });
      if (units.empty()) return;
      const Failures failures =
          host_.Try(task, units, {farm_.work.patient, farm_.work.patient},
                    [&](const Spot& spot, v1::Result& result) { farm_.sink.Add(spot, result); });
      std::erase_if(units, [&](const Unit& unit) {
        return !failures.contains(unit.key) || Settle(task, unit, failures.at(unit.key), attempt);
      });
      if (!units.empty() && !host_.Revive()) lost_[""] = failures.at(units[0].key);
    }
  }

  // False if it deserves another attempt.
  bool Settle(size_t task, const Unit& unit, const v1::Failure& failure, int attempt) {
    const v1::Failure::Obstacle obstacle = failure.obstacle();
    if (obstacle == v1::Failure::UNREACHABLE && attempt < kAttempts &&
        !farm_.work.routes[route_].is_private())
      return false;
    // Each further task would wait as long for the same answer.
    if (obstacle == v1::Failure::BUSY || obstacle == v1::Failure::DRAINED ||
        obstacle == v1::Failure::INTERRUPTED)
      lost_[unit.key] = failure;
    host_.Fail(task, unit, failure);
    return true;
  }

  Farm& farm_;
  const Host& host_;
  size_t route_;
  Failures lost_;
};

// Returns why the host has no device of the chosen sort, if that is so.
std::optional<v1::Failure> RunHost(Farm& farm, size_t route) {
  Host host(farm, route);
  const absl::StatusOr<std::vector<Unit>> units = host.Open();
  if (absl::IsNotFound(units.status())) return host.FailureFor(units.status());
  if (!units.ok()) {
    Convoy(farm, host, route, {{"", host.FailureFor(units.status())}}).Run(std::vector<Unit>(1));
    return std::nullopt;
  }
  v1::Roster roster;
  roster.set_target(route);
  for (const Unit& unit : *units) roster.add_devices(unit.key);
  farm.sink.Enrol(roster);
  if (farm.work.patient) {
    Convoy(farm, host, route, {}).Run(*units);
  } else {
    // Leaving one device's queue ends a call for all of its devices.
    std::vector<std::jthread> threads;
    for (const Unit& unit : *units)
      threads.emplace_back([&] { Convoy(farm, host, route, {}).Run({&unit, 1}); });
  }
  return std::nullopt;
}

}  // namespace

void RunEverywhere(const Work& work, Sink& sink) {
  Farm farm(work, sink);
  std::vector<std::optional<v1::Failure>> misfits(work.routes.size());
  ForEachHost(work.routes.size(), [&](size_t route) {
    if (sink.WantsAnyOf(route)) misfits[route] = RunHost(farm, route);
  });
  // In a mixed farm --device picks among the hosts too. It is wrong only if it picks none.
  const bool none = std::ranges::all_of(misfits, &std::optional<v1::Failure>::has_value);
  for (const auto& [route, misfit] : std::views::enumerate(misfits)) {
    if (misfit && !none) sink.PassOver(*misfit);
    for (size_t task = 0; misfit && none && task < work.tasks(); ++task)
      sink.Add({static_cast<size_t>(route), task, ""}, ForTask(work, task, *misfit));
  }
}

}  // namespace gpucmp
