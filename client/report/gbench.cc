#include <algorithm>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "client/report/cases.h"
#include "client/report/formats.h"
#include "client/report/record.h"
#include "common/spelling.h"
#include "common/stats/estimate.h"
#include "common/stats/rates.h"
#include "common/stats/summary.h"
#include "common/text.h"
#include "common/units.h"

namespace gpucmp {
namespace {

using Json = nlohmann::ordered_json;

// Tools pair benchmarks by name, so it holds all that makes the work differ.
std::string NameOf(const Case& item, bool several_devices) {
  const v1::Result& result = *item.result;
  std::string name = absl::StrCat(item.job, "/", item.variant->name());
  for (const std::string& parameter : Keys(result.params()))
    absl::StrAppend(&name, "/", parameter, ":", FormatExact(result.params().at(parameter)));
  if (result.definition().version() > 0)
    absl::StrAppend(&name, "/version:", result.definition().version());
  if (several_devices) absl::StrAppend(&name, "/on:", DeviceLabel(result));
  return name;
}

// Writes one benchmark's entries. Readers sort by family, so each is one of its own.
class Benchmark {
 public:
  Benchmark(const std::string& name, Json& entries)
      : name_(Printable(name)),
        family_(entries.empty() ? 0 : entries.back()["family_index"].get<int>() + 1),
        entries_(entries) {}

  // As Google Benchmark writes one: its readers need a time in every entry.
  void AddError(const std::string& message) {
    Add(name_,
        {{"run_type", "iteration"},
         {"repetitions", 1},
         {"repetition_index", 0},
         {"error_occurred", true},
         {"error_message", Printable(message)},
         {"iterations", 0}},
        0);
  }

  // A repetition for each round, since launches within one are not independent.
  void AddTimes(const Case& item) {
    const v1::VariantResult& variant = *item.variant;
    std::vector<double> times;
    std::vector<int> counts;
    for (const v1::Block* block : CountedBlocks(*item.result, variant)) {
      if (block->raw_ns().empty()) continue;
      times.push_back(Median(block->raw_ns()) - variant.floor_ns());
      counts.push_back(block->raw_ns_size());
    }
    for (size_t round = 0; round < times.size(); ++round) {
      Add(name_,
          {{"run_type", "iteration"},
           {"repetitions", times.size()},
           {"repetition_index", round},
           {"iterations", counts[round]}},
          times[round]);
      AddRates(item, times[round]);
    }
    AddAggregate("median", times.size(), variant.median_ns());
    AddRates(item, variant.median_ns());
    if (times.size() < 2) return;
    const auto [mean, variance] = boost::math::statistics::mean_and_sample_variance(times);
    AddAggregate("mean", times.size(), mean);
    AddRates(item, mean);
    AddAggregate("stddev", times.size(), std::sqrt(variance));
  }

 private:
  void Add(const std::string& name, const Json& fields, double ns) {
    Json entry = {{"name", name},
                  {"family_index", family_},
                  {"per_family_instance_index", 0},
                  {"run_name", name_}};
    entry.update(fields);
    // The tools' geometric means cannot take the slightly negative time of an empty kernel.
    ns = std::max(ns, 0.0);
    entry.update({{"threads", 1}, {"real_time", ns}, {"cpu_time", ns}, {"time_unit", "ns"}});
    entries_.push_back(std::move(entry));
  }

  void AddAggregate(const std::string& kind, size_t repetitions, double ns) {
    Add(name_ + "_" + kind,
        {{"run_type", "aggregate"},
         {"repetitions", repetitions},
         {"aggregate_name", kind},
         {"aggregate_unit", "time"},
         {"iterations", repetitions}},
        ns);
  }

  // To the latest entry.
  void AddRates(const Case& item, double ns) {
    const v1::VariantResult& variant = *item.variant;
    if (ResolvedNs(*item.result, variant) == 0 || ns <= 0) return;
    for (const auto& [counter, amount] : {std::pair{"bytes_per_second", variant.work_bytes()},
                                          {"flops_per_second", variant.work_flops()},
                                          {"items_per_second", variant.work_operations()}}) {
      if (amount > 0) entries_.back()[counter] = 1e9 * amount / ns;
    }
  }

  std::string name_;
  int family_;
  Json& entries_;
};

Json ContextOf(const v1::Run& run, bool several_devices) {
  Json context = {{"executable", "gpucmp"}, {"json_schema_version", 1}};
  if (run.results().empty()) return context;
  const v1::Result& first = run.results(0);
  context["date"] = Printable(first.started());
  if (several_devices) return context;
  context["host_name"] = Printable(first.host());
  for (const Fact& fact : DeviceFacts(first)) context[Printable(fact.name)] = Printable(fact.value);
  return context;
}

}  // namespace

std::string ToGbench(const v1::Run& run) {
  const bool several_devices = std::ranges::any_of(run.results(), [&](const v1::Result& result) {
    return DeviceLabel(result) != DeviceLabel(run.results(0));
  });
  Json context = ContextOf(run, several_devices);
  Json entries = Json::array();
  for (const Case& item : CasesOf(run, std::nullopt)) {
    Benchmark benchmark(NameOf(item, several_devices), entries);
    if (item.exit != Exit::kOk) {
      benchmark.AddError(Account(item, std::nullopt));
    } else if (Skipped(item)) {
      // As an entry, its time of zero would void the geometric mean of every run on a CPU.
      context["skipped " + Printable(item.variant->name())] = Printable(item.variant->message());
    } else {
      benchmark.AddTimes(item);
    }
  }
  for (const v1::Failure& failure : run.failures())
    Benchmark(failure.job(), entries).AddError(failure.message());
  return Json{{"context", std::move(context)}, {"benchmarks", std::move(entries)}}.dump(2) + "\n";
}

}  // namespace gpucmp
