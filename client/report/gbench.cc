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
#include "common/status_macros.h"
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

// Makes one benchmark's entries. Readers sort by family, so each is one of its own.
class Benchmark {
 public:
  Benchmark(const std::string& name, size_t family) : name_(Printable(name)), family_(family) {}

  // A line for each entry, with a comma before it.
  std::string Text() const {
    std::string text;
    for (const Json& entry : entries_) absl::StrAppend(&text, ",\n", entry.dump());
    return text;
  }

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
  size_t family_;
  std::vector<Json> entries_;
};

void Describe(const v1::Result& first, bool several_devices, Json& context) {
  context["date"] = Printable(first.started());
  if (several_devices) return;
  context["host_name"] = Printable(first.host());
  for (const Fact& fact : DeviceFacts(first)) context[Printable(fact.name)] = Printable(fact.value);
}

std::string EntriesOf(const Case& item, bool several_devices) {
  Benchmark benchmark(NameOf(item, several_devices), item.number);
  if (item.exit != Exit::kOk) {
    benchmark.AddError(Account(item, std::nullopt));
  } else if (!Skipped(item)) {
    benchmark.AddTimes(item);
  }
  return benchmark.Text();
}

}  // namespace

absl::Status WriteGbench(const Gathered& gathered, Write write) {
  const bool several_devices = gathered.table().devices().size() > 1;
  Json context = {{"executable", "gpucmp"}, {"json_schema_version", 1}};
  bool begun = false;
  const auto write_entries = [&](absl::string_view text) {
    return write(text.empty() || std::exchange(begun, true) ? text : text.substr(1));
  };
  size_t families = 0;
  RETURN_IF_ERROR(write(R"({"benchmarks": [)"));
  RETURN_IF_ERROR(ForAllCases(gathered, std::nullopt, [&](std::span<const Case> cases) {
    for (const Case& item : cases) {
      if (families++ == 0) Describe(*item.result, several_devices, context);
      // As an entry, its time of zero would void the geometric mean of every run on a CPU.
      if (Skipped(item))
        context["skipped " + Printable(item.variant->name())] = Printable(item.variant->message());
    }
    const auto render = [&](size_t index) { return EntriesOf(cases[index], several_devices); };
    return WriteEach(cases.size(), render, write_entries);
  }));
  for (const v1::Failure& failure : gathered.run().failures()) {
    Benchmark benchmark(failure.job(), families++);
    benchmark.AddError(failure.message());
    RETURN_IF_ERROR(write_entries(benchmark.Text()));
  }
  return write(absl::StrCat("\n],\n\"context\": ", context.dump(2), "}\n"));
}

}  // namespace gpucmp
