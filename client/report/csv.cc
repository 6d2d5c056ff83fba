#include <algorithm>
#include <array>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "client/report/cases.h"
#include "client/report/formats.h"
#include "common/stats/rates.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "common/units.h"

namespace gpucmp {
namespace {

// Some columns, in order: the heading and the cell of each.
using Cells = std::vector<std::pair<std::string, std::string>>;

std::string Text(absl::string_view raw) {
  std::string text = Printable(raw);
  // A spreadsheet would run it as a formula, in quotes too.
  const absl::string_view start = absl::StripLeadingAsciiWhitespace(text);
  if (!start.empty() && std::string_view("=+-@").contains(start[0])) text.insert(0, "'");
  // Many locales' spreadsheets split at semicolons or tabs.
  if (text.find_first_of(",;\"\n\t") == std::string::npos) return text;
  return absl::StrCat("\"", absl::StrReplaceAll(text, {{"\"", "\"\""}}), "\"");
}

std::string NumberIf(bool known, double value) { return known ? FormatExact(value) : ""; }

Cells Subject(const v1::Result& result, const std::string& job,
              const std::set<std::string>& parameters) {
  const uint32_t version = result.definition().version();
  Cells cells = {{"job", Text(job)}, {"job_version", NumberIf(version > 0, version)}};
  for (const std::string& name : parameters) {
    cells.emplace_back(Text("param_" + name),
                       result.params().contains(name) ? FormatExact(result.params().at(name)) : "");
  }
  return cells;
}

Cells Times(const v1::Result& result, const v1::VariantResult& variant) {
  const bool ran = variant.status() == v1::VariantResult::OK;
  const Rate rate = (ran ? RateOf(result, variant) : std::nullopt).value_or(Rate{});
  return {{"median_ns", NumberIf(ran, variant.median_ns())},
          {"error_ns", NumberIf(ran, variant.error_ns())},
          {"samples", NumberIf(ran, variant.samples_ns_size())},
          {"rate", NumberIf(!rate.unit.empty(), rate.value)},
          {"rate_unit", rate.unit},
          {"share_of_peak", NumberIf(rate.share.has_value(), rate.share.value_or(0))}};
}

Cells Verdict(const v1::Comparison* comparison) {
  const bool compared = comparison != nullptr;
  const v1::Comparison& pair = compared ? *comparison : v1::Comparison::default_instance();
  std::vector<std::string> causes;
  for (const v1::Cause& cause : pair.causes()) {
    if (cause.confirmed()) causes.push_back(v1::Cause::Kind_Name(cause.kind()));
  }
  return {{"baseline", Text(pair.baseline())},
          {"ratio", NumberIf(pair.has_ratio(), pair.ratio())},
          {"ratio_low", NumberIf(pair.has_ratio(), pair.ratio_low())},
          {"ratio_high", NumberIf(pair.has_ratio(), pair.ratio_high())},
          {"verdict", compared ? v1::Comparison::Verdict_Name(pair.verdict()) : ""},
          {"outputs", compared ? v1::Comparison::Outputs_Name(pair.outputs()) : ""},
          {"confirmed_causes", absl::StrJoin(causes, " ")}};
}

Cells Costs(const v1::VariantResult& variant) {
  const auto cell = [](double ns) { return NumberIf(ns != 0, ns); };
  const v1::ColdCosts& cold = variant.cold();
  return {{"context_ns", cell(cold.context_ns())},
          {"build_ns", cell(cold.build_ns())},
          {"first_launch_ns", cell(cold.first_launch_ns())},
          {"upload_ns", cell(cold.upload_ns())},
          {"download_ns", cell(cold.download_ns())},
          {"launch_overhead_ns", cell(variant.launch_overhead_ns())},
          {"floor_ns", cell(variant.floor_ns())}};
}

Cells Setting(const v1::Result& result, const v1::VariantResult& variant) {
  const v1::Device& device = result.device();
  const v1::Settings::Cache cache = result.settings().cache();
  const v1::Conditions::State state = result.conditions().state();
  return {{"cache", cache != 0 ? v1::Settings::Cache_Name(cache) : ""},
          {"conditions", state != 0 ? v1::Conditions::State_Name(state) : ""},
          {"host", Text(result.host())},
          {"device", Text(device.name())},
          {"device_index", NumberIf(result.has_device(), device.index())},
          {"device_uuid", Text(device.uuid())},
          {"driver", Text(device.driver())},
          {"api", variant.api() != 0 ? v1::Api_Name(variant.api()) : ""},
          {"compiler", Text(variant.compiler())},
          {"gpucmp_version", Text(result.gpucmp_version())},
          {"started", Text(result.started())}};
}

Cells RowOf(const Case& item, const std::string& status, const std::string& message,
            const std::set<std::string>& parameters) {
  const v1::Result& result = *item.result;
  const v1::VariantResult& variant = *item.variant;
  const std::array parts = {Subject(result, item.job, parameters),
                            Cells{{"variant", Text(variant.name())},
                                  {"status", status},
                                  {"exit_status", absl::StrCat(std::to_underlying(item.exit))}},
                            Times(result, variant),
                            Verdict(item.comparison),
                            Costs(variant),
                            Setting(result, variant),
                            Cells{{"message", Text(message)}}};
  return {std::from_range, parts | std::views::join};
}

std::string Line(const Cells& cells, std::string Cells::value_type::* part) {
  std::string text;
  for (const auto& cell : cells) absl::StrAppend(&text, cell.*part, ",");
  text.back() = '\n';
  return text;
}

}  // namespace

absl::Status WriteCsv(const Gathered& gathered, std::optional<double> threshold, Write write) {
  Case blank{&v1::Result::default_instance(),
             &v1::VariantResult::default_instance(),
             nullptr,
             "",
             Exit::kOk,
             0};
  RETURN_IF_ERROR(
      write(Line(RowOf(blank, "", "", gathered.parameters()), &Cells::value_type::first)));
  const auto line = [&](const Case& item, const std::string& status, const std::string& message) {
    return Line(RowOf(item, status, message, gathered.parameters()), &Cells::value_type::second);
  };
  RETURN_IF_ERROR(ForAllCases(gathered, threshold, [&](std::span<const Case> cases) {
    const auto render = [&](size_t index) {
      const Case& item = cases[index];
      return line(item, v1::VariantResult::Status_Name(item.variant->status()),
                  Account(item, threshold));
    };
    return WriteEach(cases.size(), render, write);
  }));
  std::string text;
  for (const v1::Failure& failure : gathered.run().failures()) {
    blank.job = failure.job();
    blank.exit = ExitFor(failure);
    text += line(blank, v1::Failure::Kind_Name(failure.kind()), failure.message());
  }
  return write(text);
}

}  // namespace gpucmp
