#include "client/report/heat_map.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/fleet/noise.h"
#include "common/stats/estimate.h"
#include "common/text.h"
#include "common/units.h"

namespace gpucmp {
namespace {

// Browsers draw nothing on a canvas that is much wider.
constexpr size_t kMostDevices = 16384;

struct HeatRow {
  std::string label;
  bool steady;
  std::vector<std::pair<uint32_t, double>> changes;  // By device, as logarithms.
};

HeatMap Draw(std::string title, const char* subject, const std::vector<std::string>& devices,
             std::vector<HeatRow> rows) {
  // The others scatter by more than the colours' range, and would draw the eye from real changes.
  const bool pruned = std::ranges::any_of(rows, &HeatRow::steady) &&
                      std::erase_if(rows, [](const HeatRow& row) { return !row.steady; }) > 0;
  std::vector<double> sums(devices.size());
  for (const HeatRow& row : rows) {
    for (const auto& [device, change] : row.changes) sums[device] += change;
  }
  std::vector<uint32_t> order(devices.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, std::greater(), [&](uint32_t device) { return sums[device]; });
  order.resize(std::min(order.size(), kMostDevices));
  HeatMap map;
  map.title = std::move(title);
  map.caption =
      absl::StrCat("Each column is one of ", Plural(static_cast<double>(order.size()), "device"),
                   ", the slowest first. Red is slower than ", subject,
                   " and blue faster, at full strength from 5%. Point at a cell for its figures.",
                   pruned ? " Probes and very short kernels are left out." : "");
  map.devices = absl::StrJoin(order, "\n", [&](std::string* out, uint32_t device) {
    out->append(OneLine(devices[device]));
  });
  for (const HeatRow& row : rows) {
    std::vector<std::string> cells(devices.size());
    for (const auto& [device, change] : row.changes)
      cells[device] = absl::StrCat(std::llround(1000 * std::expm1(change)));
    map.kernels.emplace_back(row.label,
                             absl::StrJoin(order, ",", [&](std::string* out, uint32_t device) {
                               out->append(cells[device]);
                             }));
  }
  return map;
}

}  // namespace

std::vector<HeatMap> HeatMapsOf(const FleetTable& table) {
  struct Model {
    std::vector<std::string> devices;
    std::vector<HeatRow> rows;
  };
  std::map<std::string, Model> models;
  std::vector<uint32_t> places;
  for (uint32_t device = 0; device < table.devices().size(); ++device) {
    std::vector<std::string>& devices = models[table.platform(device).model].devices;
    places.push_back(devices.size());
    devices.push_back(table.devices()[device].label);
  }
  const std::vector<std::string> labels = table.KernelLabels();
  for (auto&& [kernel, column] : std::views::enumerate(table.Columns())) {
    std::erase_if(column, [](const Sighting& own) { return !own.best().sound(); });
    if (column.size() < 2) continue;
    const Platform& platform = table.platform(column[0].device);
    std::vector<double> times;
    times.reserve(column.size());
    for (const Sighting& own : column) times.push_back(ResolvedTime(own.best(), platform.traits));
    const double median = Median(times);
    HeatRow& row = models[platform.model].rows.emplace_back();
    row.label = labels[kernel];
    row.steady = IsSteady(median, column[0].best().host_timed, platform.traits);
    for (const auto& [own, ns] : std::views::zip(column, times))
      row.changes.emplace_back(places[own.device], std::log(ns / median));
  }
  std::vector<HeatMap> maps;
  for (auto& [name, model] : models) {
    if (model.rows.empty()) continue;
    maps.push_back(Draw(name + ": devices by kernels", "the model's median", model.devices,
                        std::move(model.rows)));
  }
  return maps;
}

HeatMap HeatMapOf(const PairedCohort& cohort) {
  std::vector<HeatRow> rows;
  for (const PairedKernel& kernel : cohort.kernels) {
    HeatRow& row = rows.emplace_back();
    row.label = kernel.label;
    row.steady = IsSteady(kernel.pairs[0].before_ns, kernel.host_timed, cohort.platform.traits);
    for (const TimePair& pair : kernel.pairs) row.changes.emplace_back(pair.device, pair.change);
  }
  return Draw("Devices by kernels", "before", cohort.devices, std::move(rows));
}

}  // namespace gpucmp
