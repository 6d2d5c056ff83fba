#include "client/report/summary.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/report/answer.h"
#include "client/report/causes.h"
#include "client/report/evidence.h"
#include "client/report/start_summary.h"
#include "common/spelling.h"
#include "common/stats/rates.h"
#include "common/text.h"
#include "common/units.h"

namespace gpucmp {
namespace {

// Billions in a second, where the time is long enough to divide by.
std::string Billions(double amount, double ns) {
  return amount == 0 || ns == 0 ? "" : FormatRate(amount / ns);
}

Row TimeRow(const v1::Result& result, const v1::VariantResult& variant) {
  const double ns = ResolvedNs(result, variant);
  const std::optional<Rate> rate = RateOf(result, variant);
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
          rate && variant.work_steps() > 0 ? FormatDuration(rate->value) : "",
          Billions(variant.work_bytes(), ns),
          Billions(variant.work_flops(), ns),
          Billions(variant.work_operations(), ns),
          rate && rate->share ? FormatShare(*rate->share) : "",
          registers ? absl::StrCat(*registers) : "",
          spills > 0 ? FormatBytes(spills) : "",
          variant.api() == v1::CUDA ? variant.compiler() : ""};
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

// Each kernel's share of its pipeline.
void AddShareRows(const v1::VariantResult& variant, std::vector<Row>& rows) {
  std::string name = variant.name();
  for (const v1::LaunchRecord& launch : variant.launches()) {
    if (!launch.has_share()) continue;
    rows.push_back({std::exchange(name, ""), OneLine(launch.kernel()), FormatCount(launch.count()),
                    absl::StrFormat("%.1f%%", 100 * launch.share())});
  }
}

}  // namespace

std::string JobTitle(const v1::Result& result, const std::vector<std::string>& varying) {
  std::string heading = result.job();
  for (const std::string& name : Keys(result.params())) {
    if (std::ranges::contains(varying, name)) continue;
    absl::StrAppend(&heading, "  ", name, "=", FormatParameter(result.params().at(name)));
  }
  return heading;
}

std::string Where(const v1::Result& result) {
  const bool gpu = result.device().kind() == v1::Device::GPU;
  return absl::StrCat("on ", result.host(), ": ", result.device().name(), gpu ? "" : " (CPU)",
                      ", driver ", result.device().driver(),
                      gpu && result.settings().cache() == v1::Settings::WARM ? ", warm cache" : "");
}

std::string Heading(const v1::Result& result, const std::vector<std::string>& varying) {
  return absl::StrCat(JobTitle(result, varying), "  ", Where(result), "\n");
}

std::vector<Table> TablesOf(const v1::Result& result) {
  std::vector<Row> times = {{"", "median", "error", "samples", "a step", "GB/s", "GFLOP/s", "Gop/s",
                             "of peak", "registers", "spills", "compiler"}};
  std::vector<Row> costs = {{"left out", "context", "build", "1st launch", "upload", "download",
                             "per launch", "timer floor"}};
  std::vector<Row> shares = {{"", "kernel", "launches", "share"}};
  for (const v1::VariantResult& variant : result.variants()) {
    if (variant.status() != v1::VariantResult::OK) continue;
    times.push_back(TimeRow(result, variant));
    if (result.definition().has_probe()) continue;
    costs.push_back(CostRow(variant));
    AddShareRows(variant, shares);
  }
  if (times.size() == 1) return {};
  return {{"Times", std::move(times), 1, {}},
          {"The pipeline's kernels", std::move(shares), 2, {}},
          {"What the times leave out", std::move(costs), 1, {}},
          StartsTable(result, "fresh process"),
          PlainTimesTable(result),
          ExperimentsTable(result),
          EvidenceTable(result)};
}

std::string RenderSummary(const v1::Result& result, std::optional<double> threshold) {
  return Heading(result) + Paragraph(Answers(result)) + Paragraph(Notes(result, threshold)) +
         RenderTables(TablesOf(result));
}

}  // namespace gpucmp
