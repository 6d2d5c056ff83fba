#include "common/fleet/table.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/api.h"
#include "common/device_selection.h"
#include "common/hash.h"
#include "common/stats/verdict.h"
#include "common/text.h"
#include "common/units.h"

namespace gpucmp {
namespace {

using Outcome = Reading::Outcome;

// Messages that quote figures can differ on every device.
constexpr size_t kMostTroubles = 4096;

// No launch takes days, and a damaged file's time must fit a float.
constexpr double kLongestNs = 1e15;

uint64_t Mix(uint64_t hash, absl::string_view text) { return SplitMix(hash, Hash64(text)); }

// The index of the item with this key, which `make` makes if it is new.
template <typename Places, typename Items, typename Make>
uint32_t Intern(Places& places, const typename Places::key_type& key, Items& items, Make make) {
  const auto [place, added] = places.try_emplace(key, items.size());
  if (added) items.push_back(make());
  return place->second;
}

Software SoftwareOf(const v1::Result& result) {
  Software software = {{"driver", result.device().driver()}, {"gpucmp", result.gpucmp_version()}};
  for (const v1::ApiSupport& api : result.device().apis()) {
    software[absl::StrCat(ApiName(api.api()), " runtime")] = api.version();
    software[absl::StrCat(ApiName(api.api()), " compiler")] = api.compiler();
  }
  for (const auto& [name, value] : result.environment()) {
    // These two name the worker's own folder.
    if (name != "HOME" && name != "TMPDIR") software[name] = value;
  }
  return software;
}

uint64_t HashOfJob(const v1::Result& result) {
  uint64_t hash = 0;  // A sum, since a map has no order.
  for (const auto& [name, value] : result.params())
    hash += Mix(std::bit_cast<uint64_t>(value), name);
  const uint32_t version = result.definition().version();
  hash = SplitMix(SplitMix(hash, version), result.settings().cache());
  // Without a version, only their contents tell two jobs of one name apart.
  if (version == 0) hash = Mix(hash, result.job_digest());
  return Mix(Mix(hash, result.job()), result.device().name());
}

GpuState StateOf(const v1::Result& result) {
  uint64_t sm = 0;
  uint64_t memory = 0;
  uint64_t rounds = 0;
  bool capped = false;
  for (const v1::Round& round : result.rounds()) {
    sm += round.telemetry().sm_clock_mhz();
    memory += round.telemetry().memory_clock_mhz();
    rounds += round.has_telemetry() ? 1 : 0;
    capped |= round.telemetry().power_capped();
  }
  rounds = std::max<uint64_t>(rounds, 1);
  const v1::DeviceState& state = result.state();
  return {.sm_clock_mhz = static_cast<uint16_t>(sm / rounds),
          .memory_clock_mhz = static_cast<uint16_t>(memory / rounds),
          .temperature_c = static_cast<uint16_t>(state.temperature_c()),
          .power_limit_w = static_cast<uint16_t>(state.power_limit_w()),
          .link_width = static_cast<uint8_t>(state.link_width()),
          .max_link_width = static_cast<uint8_t>(state.max_link_width()),
          .link_generation = static_cast<uint8_t>(state.link_generation()),
          .power_capped = capped};
}

const char* FailureWords(v1::VariantResult::Status status) {
  switch (status) {
    case v1::VariantResult::SKIPPED:
      return "skipped";
    case v1::VariantResult::BUILD_FAILED:
      return "does not build";
    case v1::VariantResult::FAULTED:
      return "faults";
    case v1::VariantResult::TIMED_OUT:
      return "times out";
    default:
      return "cannot run";
  }
}

}  // namespace

std::string Describe(const GpuState& state) {
  std::vector<std::string> parts;
  if (state.sm_clock_mhz > 0)
    parts.push_back(absl::StrCat(state.sm_clock_mhz, "/", state.memory_clock_mhz, " MHz"));
  if (state.temperature_c > 0) parts.push_back(absl::StrCat(state.temperature_c, " °C"));
  if (state.power_limit_w > 0) {
    parts.push_back(
        absl::StrCat(state.power_capped ? "at limit " : "limit ", state.power_limit_w, " W"));
  }
  if (state.link_width > 0) {
    parts.push_back(absl::StrCat("PCIe ", +state.link_generation, " x", +state.link_width));
    if (state.link_width < state.max_link_width)
      absl::StrAppend(&parts.back(), " of ", +state.max_link_width);
  }
  return absl::StrJoin(parts, ", ");
}

uint32_t FleetTable::Add(const v1::Result& result, bool repeat) {
  const uint32_t device = DeviceOf(result);
  const uint64_t job = HashOfJob(result);
  const GpuState state = StateOf(result);
  for (const v1::VariantResult& variant : result.variants()) {
    Reading& reading =
        (repeat ? devices_[device].repeats : devices_[device].readings).emplace_back();
    reading.kernel = Intern(kernel_places_, Mix(job, variant.name()), kernels_, [&] {
      return FleetKernel{.model = platform(device).model,
                         .job = result.job(),
                         .version = result.definition().version(),
                         .params = {result.params().begin(), result.params().end()},
                         .cache = result.settings().cache(),
                         .variant = variant.name(),
                         .digest = result.job_digest()};
    });
    reading.result = results_;
    reading.state = state;
    reading.host_timed = result.definition().has_probe() || WaitsForHost(variant);
    for (const v1::Output& output : variant.outputs())
      reading.digest += Mix(Hash64(output.name()), output.digest());
    Assess(result, variant, reading);
  }
  results_ += repeat ? 0 : 1;
  return device;
}

uint32_t FleetTable::DeviceOf(const v1::Result& result) {
  const v1::Device& device = result.device();
  const std::string& toolkit = SupportFor(device, v1::CUDA).compiler();
  const uint64_t platform = Mix(Mix(Hash64(device.name()), device.driver()), toolkit);
  const std::string key = DeviceKey(result.host(), device);
  return Intern(device_places_, Mix(platform, key), devices_, [&] {
    FleetDevice made;
    made.key = key;
    made.host = result.host();
    made.label = absl::StrCat(result.host(), ":", device.index());
    made.platform = Intern(platform_places_, platform, platforms_, [&] {
      return Platform{device.name(), device.driver(), toolkit, device.kind() == v1::Device::CPU,
                      TraitsOf(device)};
    });
    Software software = SoftwareOf(result);
    made.software = Intern(software_places_, software, software_, [&] { return software; });
    return made;
  });
}

uint32_t FleetTable::TroubleOf(const std::string& kind, const std::string& detail) {
  std::string text = absl::StrCat(kind, ": ", OneLine(detail.substr(0, detail.find('\n'))));
  if (detail.empty() || (troubles_.size() >= kMostTroubles && !trouble_places_.contains(text)))
    text = kind;
  return Intern(trouble_places_, text, troubles_, [&] { return text; });
}

void FleetTable::Assess(const v1::Result& result, const v1::VariantResult& variant,
                        Reading& reading) {
  const auto set = [&](Outcome outcome, const std::string& kind, const std::string& detail) {
    reading.outcome = outcome;
    reading.trouble = TroubleOf(kind, detail);
  };
  if (!variant.findings().empty())
    return set(Outcome::kWrong, "fails its checks", variant.findings(0));
  if (variant.status() != v1::VariantResult::OK) {
    return set(
        variant.status() == v1::VariantResult::SKIPPED ? Outcome::kSkipped : Outcome::kFailed,
        FailureWords(variant.status()), variant.message());
  }
  if (!(std::abs(variant.median_ns()) + std::abs(variant.error_ns()) < kLongestNs))
    return set(Outcome::kFailed, "has no valid time", "");
  reading.ns = static_cast<float>(variant.median_ns());
  reading.error_ns = static_cast<float>(variant.error_ns());
  for (const v1::Comparison& comparison : result.comparisons()) {
    if (comparison.variant() != variant.name()) continue;
    if (comparison.ratio() > 0 && comparison.ratio() < kLongestNs)
      reading.ratio = static_cast<float>(comparison.ratio());
    reading.verdict = comparison.verdict();
    if (UnequalWork(result, comparison) &&
        VariantNamed(result, comparison.baseline()).findings().empty()) {
      return set(Outcome::kWrong, "disagrees with " + OneLine(comparison.baseline()),
                 comparison.reason());
    }
  }
  if (result.conditions().state() == v1::Conditions::DISTURBED ||
      result.conditions().foreign_load_percent() > 0)
    set(Outcome::kDisturbed, "was disturbed", result.conditions().detail());
}

std::vector<std::vector<Sighting>> FleetTable::Columns() const {
  std::vector<std::vector<Sighting>> columns(kernels_.size());
  for (uint32_t device = 0; device < devices_.size(); ++device) {
    const auto has = [&](const Reading& reading) {
      return !columns[reading.kernel].empty() && columns[reading.kernel].back().device == device;
    };
    for (const Reading& reading : devices_[device].readings) {
      if (!has(reading)) columns[reading.kernel].push_back({device, &reading, nullptr});
    }
    for (const Reading& reading : devices_[device].repeats) {
      if (has(reading)) columns[reading.kernel].back().repeat = &reading;
    }
  }
  return columns;
}

std::vector<std::string> FleetTable::JobLabels() const {
  using Name = std::pair<std::string, std::string>;
  std::map<Name, const FleetKernel*> firsts;
  std::map<Name, std::set<std::string>> varying;
  for (const FleetKernel& kernel : kernels_) {
    const Name name = {kernel.model, kernel.job};
    const FleetKernel& first = *firsts.try_emplace(name, &kernel).first->second;
    for (const auto& [parameter, value] : kernel.params) {
      if (!first.params.contains(parameter) || first.params.at(parameter) != value)
        varying[name].insert(parameter);
    }
  }
  std::vector<std::string> labels;
  std::map<std::tuple<std::string, std::string, std::string>, int> turns;
  for (const FleetKernel& kernel : kernels_) {
    std::string& label = labels.emplace_back(kernel.job);
    for (const auto& [parameter, value] : kernel.params) {
      if (varying[{kernel.model, kernel.job}].contains(parameter))
        absl::StrAppend(&label, " ", parameter, "=", FormatParameter(value));
    }
    if (const int turn = ++turns[{kernel.model, label, kernel.variant}]; turn > 1)
      absl::StrAppend(&label, "#", turn);
  }
  return labels;
}

std::vector<std::string> FleetTable::KernelLabels() const {
  std::vector<std::string> labels = JobLabels();
  for (size_t kernel = 0; kernel < labels.size(); ++kernel)
    absl::StrAppend(&labels[kernel], " (", kernels_[kernel].variant, ")");
  return labels;
}

}  // namespace gpucmp
