#include "client/report/record.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/api.h"
#include "common/launch_text.h"
#include "common/spelling.h"
#include "common/text.h"
#include "common/units.h"

namespace gpucmp {
namespace {

std::vector<Fact> Known(std::vector<Fact> facts) {
  std::erase_if(facts, [](const Fact& fact) { return fact.value.empty(); });
  return facts;
}

std::string List(std::vector<std::string> parts, const char* separator = ", ") {
  std::erase(parts, "");
  return absl::StrJoin(parts, separator);
}

// Nothing for zero, which means that it is not known.
std::string Amount(double value, std::string (*format)(double), absl::string_view unit = "") {
  return value > 0 ? absl::StrCat(format(value), unit) : "";
}

std::string Size(uint64_t bytes, absl::string_view unit = "") {
  return Amount(static_cast<double>(bytes), FormatBytes, unit);
}

std::string Describe(const v1::ApiSupport& support) {
  if (support.state() != v1::ApiSupport::READY) return support.reason();
  std::vector<std::string> toolkits;
  for (const v1::Toolkit& toolkit : support.toolkits()) toolkits.push_back(toolkit.version());
  return List({support.version(), support.compiler(),
               toolkits.size() > 1 ? "toolkits " + List(toolkits) : ""},
              "; ");
}

std::string Clock(const v1::Result& result, uint32_t (v1::Telemetry::*read)() const) {
  std::vector<uint32_t> clocks;
  for (const v1::Round& round : result.rounds()) {
    if (const uint32_t mhz = (round.telemetry().*read)(); mhz > 0) clocks.push_back(mhz);
  }
  if (clocks.empty()) return "";
  const auto [low, high] = std::ranges::minmax(clocks);
  return absl::StrCat(FormatCount(low), low == high ? "" : "–" + FormatCount(high), " MHz");
}

std::string Rounds(const v1::Result& result) {
  const auto count = [&](auto holds, const char* words) {
    return Amount(static_cast<double>(std::ranges::count_if(result.rounds(), holds)), FormatCount,
                  words);
  };
  return List(
      {Amount(result.rounds_size(), FormatCount),
       count([](const v1::Round& round) { return !round.disturbance().empty(); }, " disturbed"),
       count([](const v1::Round& round) { return round.telemetry().power_capped(); },
             " at the power limit"),
       count([](const v1::Round& round) { return round.telemetry().throttled(); }, " throttled")});
}

std::string Describe(const v1::LaunchRecord& launch) {
  const v1::Resources& resources = launch.resources();
  return absl::StrCat(
      launch.kernel(), ": ",
      List({absl::StrJoin(launch.geometry().threads(), "×") + " threads",
            "group " + FormatGroup(launch.geometry()),
            launch.count() > 1 ? Plural(launch.count(), "time") : "",
            Amount(resources.registers(), FormatCount, " registers"),
            Size(uint64_t{resources.shared_bytes()} + launch.geometry().dynamic_shared_bytes(),
                 " shared"),
            Size(resources.stack_bytes(), " of stack"),
            Size(resources.spill_store_bytes(), " spilled")}));
}

}  // namespace

std::vector<Fact> DeviceFacts(const v1::Result& result) {
  const v1::Device& device = result.device();
  std::vector<Fact> facts = {
      {"host", result.host()},
      {"device", List({device.name(),
                       v1::Device::Kind_Name(device.kind()) + " " + absl::StrCat(device.index())})},
      {"UUID", device.uuid()},
      {"architecture", device.architecture()},
      {"compute units", Amount(device.compute_units(), FormatCount)},
      {"memory", Size(device.memory_bytes())},
      {"L2 cache", Size(device.l2_bytes())},
      {"peak memory", Amount(device.peak_bytes_per_s() / 1e9, FormatRate, " GB/s")}};
  for (const std::string& unit : Keys(device.peaks())) {
    facts.push_back({"peak " + unit, Amount(device.peaks().at(unit) / 1e9, FormatRate,
                                            unit == "local" ? " GB/s" : " Gop/s")});
  }
  facts.push_back({"driver", device.driver()});
  for (const v1::ApiSupport& support : device.apis())
    facts.push_back({ApiName(support.api()), Describe(support)});
  facts.push_back({"gpucmp", result.gpucmp_version()});
  facts.push_back({"started", result.started()});
  return Known(std::move(facts));
}

std::vector<Fact> EnvironmentFacts(const v1::Result& result) {
  std::vector<Fact> facts = {{"sandbox", result.sandboxed() ? "on" : "off"}};
  for (const v1::ApiSupport& support : result.device().apis()) {
    facts.push_back({absl::StrCat(ApiName(support.api()), "'s limits"),
                     List({Amount(support.max_group_threads(), FormatCount, " threads in a group"),
                           Size(support.max_buffer_bytes(), " in a buffer"),
                           Size(support.max_local_bytes(), " of local memory")})});
    for (const v1::Toolkit& toolkit : support.toolkits())
      facts.push_back({"toolkit " + toolkit.version(), List({toolkit.nvrtc(), toolkit.nvcc()})});
  }
  for (const std::string& name : Keys(result.environment()))
    facts.push_back({name, result.environment().at(name)});
  return Known(std::move(facts));
}

std::vector<Fact> JobFacts(const v1::Result& result) {
  const v1::Settings& settings = result.settings();
  const v1::Conditions& conditions = result.conditions();
  return Known(
      {{"job file", result.definition().file()},
       {"version", Amount(result.definition().version(), FormatExact)},
       {"started", result.started()},
       {"cache", settings.cache() == v1::Settings::COLD   ? "flushed before each sample"
                 : settings.cache() == v1::Settings::WARM ? "warm"
                                                          : ""},
       {"time limits", List({Amount(settings.max_time_s(), FormatSeconds, " of sampling"),
                             Amount(settings.timeout_s(), FormatSeconds, " a launch"),
                             Amount(settings.build_timeout_s(), FormatSeconds, " a build")})},
       {"conditions",
        result.rounds().empty()
            ? ""
            : List({absl::AsciiStrToLower(v1::Conditions::State_Name(conditions.state())),
                    conditions.detail()},
                   ": ")},
       {"rounds", Rounds(result)},
       {"core clock", Clock(result, &v1::Telemetry::sm_clock_mhz)},
       {"memory clock", Clock(result, &v1::Telemetry::memory_clock_mhz)},
       {"timers resolve", Amount(conditions.resolution_ns(), FormatDuration)},
       {"time to the answer", Amount(result.elapsed().call_ns(), FormatDuration)}});
}

std::vector<Fact> VariantFacts(const v1::VariantResult& variant) {
  std::vector<std::string> defines = Keys(variant.defines());
  for (std::string& name : defines) name += "=" + variant.defines().at(name);
  std::vector<Fact> facts = {
      {"compiler", variant.compiler()},
      {"flags", absl::StrJoin(variant.flags(), " ")},
      {"defines", List(defines, " ")},
      {"work", List({Amount(variant.work_bytes(), FormatBytes),
                     Amount(variant.work_flops(), FormatCount, " FLOP"),
                     Amount(variant.work_operations(), FormatCount, " operations"),
                     Amount(variant.work_steps(), FormatCount, " steps")})}};
  for (const v1::LaunchRecord& launch : variant.launches())
    facts.push_back({launch.setup() ? "set-up" : "launch", Describe(launch)});
  for (const v1::Output& output : variant.outputs())
    facts.push_back({"digest of " + output.name(), output.digest()});
  return Known(std::move(facts));
}

}  // namespace gpucmp
