#include "common/fleet/counterparts.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "common/units.h"

namespace gpucmp {
namespace {

// Clocks wander by a step or two as a GPU warms up.
constexpr double kClockTolerance = 0.02;

using KernelsByIdentity = std::map<std::string, std::vector<uint32_t>>;

KernelsByIdentity Identify(const FleetTable& table) {
  KernelsByIdentity kernels;
  for (uint32_t index = 0; index < table.kernels().size(); ++index) {
    const FleetKernel& kernel = table.kernels()[index];
    std::string identity = absl::StrCat(kernel.model, "\n", kernel.job, "\n", kernel.variant, "\n",
                                        kernel.version, " ", kernel.cache);
    for (const auto& [name, value] : kernel.params)
      absl::StrAppend(&identity, "\n", name, "=", FormatExact(value));
    kernels[identity].push_back(index);
  }
  return kernels;
}

void NoteSoftware(const Software& from, const Software& to, const std::string& device,
                  Remarks& remarks) {
  if (from == to) return;
  Software all = from;
  all.insert(to.begin(), to.end());
  for (const std::string& name : std::views::keys(all)) {
    const auto value = [&](const Software& software) {
      return !software.contains(name)    ? "(none)"
             : software.at(name).empty() ? "(empty)"
                                         : software.at(name);
    };
    if (value(from) != value(to))
      remarks.Add(absl::StrCat(name, ": ", value(from), " → ", value(to)), "", device);
  }
}

void NoteHardware(const FleetDevice& from, const FleetDevice& to, Remarks& remarks) {
  const auto note = [&](const char* name, auto field, const char* unit, double tolerance) {
    const auto highest = [&](const FleetDevice& device) {
      int most = 0;
      for (const Reading& reading : device.readings)
        most = std::max<int>(most, reading.state.*field);
      return most;
    };
    const int before = highest(from);
    const int after = highest(to);
    if (before > 0 && after > 0 && std::abs(after - before) > tolerance * before)
      remarks.Add(absl::StrCat(name, ": ", before, " → ", after, unit), "", to.label);
  };
  note("highest clock", &GpuState::sm_clock_mhz, " MHz", kClockTolerance);
  note("highest memory clock", &GpuState::memory_clock_mhz, " MHz", kClockTolerance);
  note("power limit", &GpuState::power_limit_w, " W", 0);
  note("PCIe link", &GpuState::link_width, " lanes", 0);
}

// For each model, a device with its commonest software.
std::map<std::string, uint32_t> Representatives(const FleetTable& table) {
  std::map<std::pair<std::string, uint32_t>, size_t> counts;
  std::map<std::string, size_t> most;
  std::map<std::string, uint32_t> chosen;
  for (uint32_t device = 0; device < table.devices().size(); ++device) {
    const std::string& model = table.platform(device).model;
    const size_t count = ++counts[{model, table.devices()[device].software}];
    if (count <= most[model]) continue;
    most[model] = count;
    chosen[model] = device;
  }
  return chosen;
}

}  // namespace

Twins MatchDevices(const FleetTable& from, const FleetTable& to) {
  std::map<std::string_view, uint32_t> places;
  for (uint32_t device = 0; device < from.devices().size(); ++device)
    places[from.devices()[device].key] = device;
  Twins twins;
  for (const FleetDevice& device : to.devices()) {
    const auto place = places.find(device.key);
    twins.push_back(place == places.end() ? std::nullopt : std::optional(place->second));
  }
  return twins;
}

Twins MatchKernels(const FleetTable& from, const FleetTable& to) {
  KernelsByIdentity candidates = Identify(from);
  Twins matches(to.kernels().size());
  for (const auto& [identity, kernels] : Identify(to)) {
    std::vector<uint32_t>& left = candidates[identity];
    std::vector<uint32_t> changed;
    for (const uint32_t kernel : kernels) {
      const auto same = std::ranges::find(left, to.kernels()[kernel].digest,
                                          [&](uint32_t own) { return from.kernels()[own].digest; });
      if (same == left.end()) {
        changed.push_back(kernel);
        continue;
      }
      matches[kernel] = *same;
      left.erase(same);
    }
    if (changed.size() == 1 && left.size() == 1) matches[changed[0]] = left[0];
  }
  return matches;
}

std::string WhyUnmatched(const FleetKernel& kernel, const FleetTable& other) {
  std::string why = "no result";
  for (const FleetKernel& near : other.kernels()) {
    if (near.job != kernel.job || near.variant != kernel.variant || near.model != kernel.model)
      continue;
    if (near.version != kernel.version)
      return absl::StrCat("only version ", near.version, " of the job, not ", kernel.version);
    if (near.cache != kernel.cache) return "only with another --cache";
    if (near.params == kernel.params) return "only other jobs of that name";
    why = "only with other parameters";
  }
  return why;
}

void NoteEnvironments(const FleetTable& before, const FleetTable& after, const Twins& twins,
                      Remarks& remarks) {
  const std::map<std::string, uint32_t> representatives = Representatives(before);
  for (uint32_t index = 0; index < after.devices().size(); ++index) {
    const FleetDevice& device = after.devices()[index];
    const std::string& model = after.platform(index).model;
    const std::optional<uint32_t> twin = twins[index];
    if (twin) NoteHardware(before.devices()[*twin], device, remarks);
    if (!twin && !representatives.contains(model)) continue;
    NoteSoftware(before.software(twin ? *twin : representatives.at(model)), after.software(index),
                 device.label, remarks);
  }
}

}  // namespace gpucmp
