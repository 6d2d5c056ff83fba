#include "client/report/health_line.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <set>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "client/report/folded_hosts.h"
#include "common/device_selection.h"
#include "common/text.h"

namespace gpucmp {
namespace {

using Verdict = DeviceCheck::Verdict;

// The gravest first.
enum class State { kBad, kLost, kUnknown, kBusy, kOk };

struct Health {
  void Note(State found, const std::string& why) {
    state = std::min(state, found);
    reasons.emplace(found, why);
  }

  State state = State::kOk;
  std::set<std::pair<State, std::string>> reasons;
  std::set<std::string> devices;
  bool by_model = false;
};

std::string Slowdown(const v1::Change& change) {
  return absl::StrFormat("is %.1f%% slower%s%s", 100 * (change.ratio() - 1),
                         change.kernel().empty() ? "" : " in " + change.kernel(),
                         change.state().empty() ? "" : absl::StrCat(" (", change.state(), ")"));
}

void Judge(const DeviceCheck& check, const FleetDevice& device, bool has_baseline, Health& health) {
  health.devices.insert(device.key);
  health.by_model |= check.by_model;
  const auto note = [&](State state, const std::string& why) {
    health.Note(state, absl::StrCat(check.label, " ", why));
  };
  const auto disturbed = [](const std::vector<Reading>& readings) {
    return std::ranges::contains(readings, Reading::Outcome::kDisturbed, &Reading::outcome);
  };
  if (check.verdict == Verdict::kBroken) return note(State::kBad, check.broken[0]);
  const bool confirmed = !device.repeats.empty() && !disturbed(device.repeats);
  if (check.verdict == Verdict::kSlower && confirmed)
    return note(State::kBad, Slowdown(check.slower[0]));
  if (check.verdict == Verdict::kSlower || disturbed(device.readings))
    return note(State::kBusy, "was disturbed by other work");
  if (const auto bad = std::ranges::find_if(device.readings, &Reading::bad);
      bad != device.readings.end())
    return note(State::kBad, "fails as it did in the baseline");
  if (!has_baseline || check.verdict == Verdict::kFine) return;
  note(State::kUnknown, check.verdict == Verdict::kNothingToCompare
                            ? "has nothing in the baseline to be held against"
                        : check.not_compared.empty() ? "is too near the threshold to tell"
                                                     : check.not_compared[0]);
}

State StateFor(v1::Failure::Obstacle obstacle) {
  if (obstacle == v1::Failure::BUSY || obstacle == v1::Failure::DRAINED) return State::kBusy;
  return obstacle == v1::Failure::LOST ? State::kLost : State::kUnknown;
}

// Devices that fail alike are named together, and without advice on options that only run has.
void NoteFailures(const v1::Run& run, std::map<std::string, Health>& hosts) {
  std::map<std::tuple<std::string, State, std::string>, std::set<std::string>> alike;
  for (const v1::Failure& failure : run.failures()) {
    std::string why = failure.message();
    std::string index;
    RE2::FullMatch(failure.message(), R"((?s).*?, device (\d+) \(.*?\): (.*))", &index, &why);
    RE2::GlobalReplace(&why, R"(^busy for \w+: | \(--anyway.*|; --wait.*|\. --device.*)", "");
    alike[{failure.host(), StateFor(failure.obstacle()), why}].insert(index);
  }
  for (const auto& [key, indices] : alike) {
    const auto& [host, state, why] = key;
    hosts[host].Note(state, indices.contains("")
                                ? why
                                : absl::StrCat("device ", absl::StrJoin(indices, ","), ": ", why));
  }
}

using Devices = std::map<std::string, std::set<std::string>>;

Devices GpusByHost(const FleetTable& table) {
  Devices gpus;
  for (const FleetDevice& device : table.devices()) {
    if (!table.platforms()[device.platform].cpu) gpus[device.host].insert(device.key);
  }
  return gpus;
}

// Whether the host's results show all of its devices. A failure on the way to a host bears the name
// by which it was reached, not its own.
bool AnsweredInFull(const v1::Run& run, const std::string& host,
                    const std::set<std::string>& gpus) {
  return std::ranges::none_of(run.failures(), [&](const v1::Failure& failure) {
    const std::string& uuid = failure.device_uuid();
    return failure.host() == host || gpus.contains(uuid) || gpus.contains(KeyOnHost(host, uuid));
  });
}

std::string Line(const std::string& host, const Health& health, const std::string& if_sound) {
  constexpr std::array kWords = {"BAD", "LOST", "UNKNOWN", "BUSY", "OK"};
  std::vector reasons(std::from_range, health.reasons | std::views::values);
  if (reasons.empty())
    reasons.push_back(absl::StrCat(Plural(static_cast<double>(health.devices.size()), "device"),
                                   if_sound, health.by_model ? " of the model" : ""));
  const std::string line = absl::StrCat(kWords.at(std::to_underlying(health.state)), " ", host,
                                        ": ", absl::StrJoin(reasons, "; "));
  return Shorten(absl::StrReplaceAll(line, {{"\n", " "}, {"\r", " "}}), 600) + "\n";
}

}  // namespace

HealthLines RenderHealth(const Gathered& fresh, const std::vector<DeviceCheck>& checks,
                         const FleetTable* baseline, bool whole, double threshold) {
  std::map<std::string, Health> hosts;
  for (const DeviceCheck& check : checks) {
    const FleetDevice& device =
        *std::ranges::find(fresh.table().devices(), check.key, &FleetDevice::key);
    Judge(check, device, baseline != nullptr, hosts[device.host]);
  }
  NoteFailures(fresh.run(), hosts);
  Devices before = baseline != nullptr && whole ? GpusByHost(*baseline) : Devices();
  HealthLines lines;
  FoldedHosts folded;
  for (auto& [host, health] : hosts) {
    if (health.devices.size() < before[host].size() &&
        AnsweredInFull(fresh.run(), host, before[host]))
      health.Note(State::kLost, absl::StrCat("it has ", health.devices.size(),
                                             " of the baseline's ", before[host].size(), " GPUs"));
    folded.Add(host, Line(host, health,
                          baseline == nullptr
                              ? " working; without --baseline, speed is not judged"
                              : absl::StrFormat(" within %g%% of the baseline", 100 * threshold)));
    lines.exit = Combine(lines.exit, health.state == State::kBad  ? Exit::kFinding
                                     : health.state == State::kOk ? Exit::kOk
                                                                  : Exit::kIncomplete);
  }
  lines.text = absl::StrJoin(folded.Texts(), "");
  if (hosts.empty()) lines.exit = Exit::kIncomplete;
  return lines;
}

}  // namespace gpucmp
