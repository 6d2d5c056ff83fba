#include "client/report/summary.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "client/report/answer.h"
#include "client/report/table.h"
#include "common/spelling.h"
#include "common/units.h"

namespace gpucmp {
namespace {

std::string Heading(const v1::Result& result) {
  std::string heading = result.job();
  for (const std::string& name : Keys(result.params())) {
    absl::StrAppend(&heading, "  ", name, "=", FormatParameter(result.params().at(name)));
  }
  const bool gpu = result.device().kind() == v1::Device::GPU;
  return absl::StrCat(heading, "  on ", result.host(), ": ", result.device().name(),
                      gpu ? "" : " (CPU)", ", driver ", result.device().driver(),
                      gpu && result.settings().cache() == v1::Settings::WARM ? ", warm cache" : "",
                      "\n");
}

std::string Paragraph(const std::vector<std::string>& lines) {
  std::string text = lines.empty() ? "" : "\n";
  for (const std::string& line : lines)
    absl::StrAppend(&text, "  ", absl::StrReplaceAll(line, {{"\n", "\n    "}}), "\n");
  return text;
}

// Billions in a second, where the time is long enough to divide by.
std::string Rate(double amount, double ns) {
  if (amount == 0 || ns == 0) return "";
  const double rate = amount / ns;
  return rate < 100 ? absl::StrFormat("%.3g", rate) : FormatCount(rate);
}

Row TimeRow(const v1::Result& result, const v1::VariantResult& variant) {
  const double ns =
      variant.median_ns() > result.conditions().resolution_ns() ? variant.median_ns() : 0;
  const double peak = result.device().peak_bytes_per_s();
  const bool share = ns > 0 && peak > 0 && variant.work_bytes() > 0;
  std::optional<uint32_t> registers;
  uint32_t spills = 0;
  for (const v1::LaunchRecord& launch : variant.launches()) {
    if (launch.resources().has_registers())
      registers = std::max(registers.value_or(0), launch.resources().registers());
    spills = std::max(spills, launch.resources().spill_store_bytes());
  }
  return {variant.name(),
          FormatDuration(variant.median_ns()),
          ns < 10e3 ? absl::StrCat("±", FormatDuration(variant.error_ns()))
                    : absl::StrFormat("±%.2f%%", 100 * variant.error_ns() / ns),
          FormatCount(variant.samples_ns_size()),
          Rate(variant.work_bytes(), ns),
          share ? absl::StrFormat("%.0f%%", 100 * 1e9 * variant.work_bytes() / ns / peak) : "",
          Rate(variant.work_flops(), ns),
          registers ? absl::StrCat(*registers) : "",
          spills > 0 ? FormatBytes(spills) : ""};
}

Row CostRow(const v1::VariantResult& variant) {
  const v1::ColdCosts& cold = variant.cold();
  return {variant.name(),
          FormatDuration(cold.context_ns()),
          FormatDuration(cold.build_ns()),
          FormatDuration(cold.first_launch_ns()),
          cold.upload_bytes() > 0 ? FormatDuration(cold.upload_ns()) : "",
          cold.download_bytes() > 0 ? FormatDuration(cold.download_ns()) : "",
          FormatDuration(variant.launch_overhead_ns()),
          FormatDuration(variant.floor_ns())};
}

}  // namespace

std::string RenderSummary(const v1::Result& result, std::optional<double> threshold) {
  std::string text =
      Heading(result) + Paragraph(Answers(result)) + Paragraph(Notes(result, threshold));
  std::vector<Row> times = {
      {"", "median", "error", "samples", "GB/s", "of peak", "GFLOP/s", "registers", "spills"}};
  std::vector<Row> costs = {{"left out", "context", "build", "1st launch", "upload", "download",
                             "per launch", "timer floor"}};
  for (const v1::VariantResult& variant : result.variants()) {
    if (variant.status() != v1::VariantResult::OK) continue;
    times.push_back(TimeRow(result, variant));
    costs.push_back(CostRow(variant));
  }
  if (times.size() > 1)
    absl::StrAppend(&text, "\n", RenderTable(times, 1), "\n", RenderTable(costs, 1));
  return text;
}

}  // namespace gpucmp
