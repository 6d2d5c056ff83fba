#include "client/report/charts.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "client/report/fleet_words.h"
#include "common/stats/rates.h"
#include "common/stats/starts.h"
#include "common/stats/sweep.h"
#include "common/stats/verdict.h"
#include "common/text.h"
#include "common/units.h"

namespace gpucmp {
namespace {

using Json = nlohmann::json;
using Comparison = v1::Comparison;
using VariantResult = v1::VariantResult;

// A chart's marks, which all have the name of their series, and a few words to show on pointing.
class Marks {
 public:
  Json& Add(const std::string& series, const std::string& words, Json mark) {
    mark["series"] = OneLine(series);
    mark["words"] = OneLine(words);
    return marks_.emplace_back(std::move(mark));
  }

  // `chart` holds the kind and what else that needs.
  Figure Finish(std::string title, std::string caption, Json chart) && {
    if (marks_.empty()) return {};
    chart["marks"] = std::move(marks_);
    return {std::move(title), std::move(caption), chart.dump()};
  }

 private:
  Json marks_ = Json::array();
};

auto Measured(const v1::Result& result) {
  return result.variants() | std::views::filter([](const VariantResult& variant) {
           return variant.status() == VariantResult::OK;
         });
}

bool HasRatio(const Comparison& comparison) {
  return comparison.has_ratio() && comparison.verdict() != Comparison::NOT_COMPARABLE;
}

std::string RatioWords(const Comparison& comparison) {
  return absl::StrCat(FormatRatio(comparison.ratio()), " (", FormatRatio(comparison.ratio_low()),
                      "–", FormatRatio(comparison.ratio_high()), "), ", ShortVerdict(comparison));
}

std::string RateWords(const Rate& rate) {
  return absl::StrCat(FormatRate(rate.value), " ", rate.unit,
                      rate.share ? ", " + FormatShare(*rate.share) + " of the peak" : "");
}

// Adds the marks of one point of a sweep through `add`, each with its series and words.
using AddPoint = absl::FunctionRef<void(const std::string&, const std::string&, Json)>;
using MarkPoint = absl::FunctionRef<void(const v1::Result&, AddPoint)>;

Figure LinesFigure(const SweptJob& job, const std::string& parameter, const std::string& subject,
                   const std::string& unit, const char* caption, MarkPoint mark_point) {
  Marks marks;
  int line = 0;
  for (const v1::Sweep& sweep : job.sweeps) {
    if (sweep.parameter() != parameter) continue;
    ++line;
    for (const int index : sweep.results()) {
      const v1::Result& result = job.run.results(index);
      const double x = ParameterOf(result, parameter);
      mark_point(result, [&](const std::string& series, const std::string& words, Json mark) {
        mark.update({{"x", x}, {"tick", FormatParameter(x)}, {"line", line}});
        // The other swept parameters tell a variant's lines apart.
        mark["label"] = OneLine(PointLabel(job, result, parameter));
        marks.Add(series, absl::StrCat(PointLabel(job, result), ": ", words), std::move(mark));
      });
    }
  }
  return std::move(marks).Finish(
      absl::StrCat(subject, " by ", parameter), caption,
      {{"kind", "lines"}, {"across", OneLine(parameter)}, {"unit", unit}});
}

void MarkTimes(const v1::Result& result, AddPoint add) {
  for (const VariantResult& variant : Measured(result)) {
    if (const double ns = ResolvedNs(result, variant); ns > 0)
      add(variant.name(), FormatDuration(ns), {{"y", ns}});
  }
}

void MarkRatios(const v1::Result& result, AddPoint add) {
  for (const Comparison& pair : result.comparisons()) {
    if (HasRatio(pair)) {
      add(pair.variant(), RatioWords(pair),
          {{"y", pair.ratio()}, {"low", pair.ratio_low()}, {"high", pair.ratio_high()}});
    }
  }
}

std::string RateUnit(const SweptJob& job) {
  for (const int index : job.results) {
    for (const VariantResult& variant : Measured(job.run.results(index))) {
      if (const std::optional<Rate> rate = RateOf(job.run.results(index), variant))
        return rate->unit;
    }
  }
  return "";
}

void MarkRates(const v1::Result& result, AddPoint add) {
  for (const VariantResult& variant : Measured(result)) {
    if (const std::optional<Rate> rate = RateOf(result, variant))
      add(variant.name(), RateWords(*rate), {{"y", rate->value}});
  }
}

}  // namespace

Figure RatiosFigure(const Results& results) {
  const std::vector<std::string> labels = Labels(results);
  Marks marks;
  int row = 0;
  for (const auto& [label, result] : std::views::zip(labels, results)) {
    for (const Comparison& pair : result->comparisons()) {
      if (!HasRatio(pair)) continue;
      const std::string both = absl::StrCat(pair.variant(), " ÷ ", pair.baseline());
      marks.Add(pair.variant(), absl::StrCat(both, " = ", RatioWords(pair)),
                {{"row", row++},
                 {"label", OneLine(results.size() == 1 ? both : label)},
                 {"x", pair.ratio()},
                 {"low", pair.ratio_low()},
                 {"high", pair.ratio_high()},
                 {"hollow", !HasGap(pair)}});
    }
  }
  return std::move(marks).Finish(
      "Time against the baseline",
      "Left of 1x is faster. Bars are 95% intervals, and a hollow point has no sure gap.",
      {{"kind", "dots"}, {"unit", "ratio"}});
}

Figure SharesFigure(const Results& results) {
  const std::vector<std::string> labels = Labels(results);
  Marks marks;
  for (size_t row = 0; row < results.size(); ++row) {
    for (const VariantResult& variant : Measured(*results[row])) {
      if (const std::optional<Rate> rate = RateOf(*results[row], variant); rate && rate->share) {
        marks.Add(variant.name(), RateWords(*rate),
                  {{"row", row}, {"label", OneLine(labels[row])}, {"x", *rate->share}});
      }
    }
  }
  return std::move(marks).Finish("Share of the device's peak",
                                 "Each job against the peak of the unit that bounds it.",
                                 {{"kind", "bars"}, {"unit", "share"}});
}

Figure RooflineFigure(const Results& results) {
  const std::vector<std::string> labels = Labels(results);
  Marks marks;
  for (const auto& [label, result] : std::views::zip(labels, results)) {
    // Its bytes do not come from the memory whose roof is drawn.
    if (result->definition().work().limit() == "local") continue;
    for (const VariantResult& variant : Measured(*result)) {
      const double ns = ResolvedNs(*result, variant);
      if (ns == 0 || variant.work_bytes() <= 0 || variant.work_flops() <= 0) continue;
      const double intensity = variant.work_flops() / variant.work_bytes();
      marks.Add(variant.name(),
                absl::StrCat(label, ": ", FormatRate(variant.work_flops() / ns), " GFLOP/s at ",
                             FormatRate(intensity), " FLOP/byte"),
                {{"label", OneLine(label)}, {"x", intensity}, {"y", variant.work_flops() / ns}});
    }
  }
  const v1::Device& device = results[0]->device();
  Json roofs = Json::array();
  for (const auto& [limit, unit] :
       {std::pair{"memory", " GB/s"}, {"fp32", " GFLOP/s"}, {"fp64", " GFLOP/s"}}) {
    if (const double peak = PeakOf(device, limit) / 1e9; peak > 0) {
      roofs.push_back({{"limit", limit},
                       {"peak", peak},
                       {"label", absl::StrCat(limit, ", ", FormatRate(peak), unit)}});
    }
  }
  if (roofs.empty() && results.size() == 1) return {};
  const char* const unknown = roofs.empty()       ? " The device's peaks are not known."
                              : roofs.size() == 1 ? " The device's other peaks are not known."
                                                  : "";
  return std::move(marks).Finish(
      "Roofline", absl::StrCat("From the bytes and flops that each job declares.", unknown),
      {{"kind", "roofline"}, {"roofs", std::move(roofs)}});
}

Figure SamplesFigure(const v1::Result& result) {
  Marks marks;
  for (const VariantResult& variant : Measured(result)) {
    if (variant.samples_ns().empty()) continue;
    Json& samples = marks.Add(variant.name(),
                              absl::StrCat(Plural(variant.samples_ns_size(), "sample"), ", median ",
                                           FormatDuration(variant.median_ns())),
                              {{"median", variant.median_ns()}})["samples"];
    for (const double ns : variant.samples_ns()) samples.push_back(std::round(ns));
  }
  return std::move(marks).Finish("Every sample",
                                 "The earliest is at the top, and the line is the median. Variants "
                                 "far apart have axes of their own.",
                                 {{"kind", "samples"}});
}

Figure CostsFigure(const v1::Result& result) {
  // What a probe times is itself one of those costs.
  if (result.definition().has_probe()) return {};
  Marks marks;
  for (const VariantResult& variant : Measured(result)) {
    const v1::ColdCosts& cold = variant.cold();
    int row = 0;
    for (const auto& [label, ns] : {std::pair{"context", cold.context_ns()},
                                    {"build", cold.build_ns()},
                                    {"upload", cold.upload_ns()},
                                    {"1st launch", cold.first_launch_ns()},
                                    {"download", cold.download_ns()},
                                    {"a warm run", ResolvedNs(result, variant)}}) {
      ++row;
      if (ns > 0)
        marks.Add(variant.name(), FormatDuration(ns), {{"row", row}, {"label", label}, {"x", ns}});
    }
  }
  return std::move(marks).Finish(
      "Cold against warm", "What a program pays once, beside one warm run, on a logarithmic axis.",
      {{"kind", "dots"}, {"unit", "time"}});
}

Figure StartsFigure(const v1::Result& result) {
  Marks marks;
  int row = 0;
  for (const bool cached : {false, true}) {
    for (const VariantResult& variant : result.variants()) {
      const std::optional<v1::Start> start = TypicalStart(variant, cached);
      if (!start) continue;
      const std::string label = OneLine(variant.name()) + (cached ? ", cached" : ", no caches");
      ++row;
      for (const auto& [phase, ns] : {std::pair{"driver", start->driver_ns()},
                                      {"context", start->context_ns()},
                                      {"build", start->build_ns()},
                                      {"upload", start->upload_ns()},
                                      {"1st launch", start->first_launch_ns()},
                                      {"download", start->download_ns()}})
        marks.Add(phase, FormatDuration(ns), {{"row", row}, {"label", label}, {"x", ns}});
    }
  }
  return std::move(marks).Finish("A fresh process, by phase",
                                 "The median start, without the compilers' disk caches and with.",
                                 {{"kind", "bars"}, {"unit", "time"}, {"parts", true}});
}

Figure CausesFigure(const v1::Result& result) {
  Marks marks;
  int row = 0;
  for (const Comparison& pair : result.comparisons()) {
    ++row;
    for (const v1::Cause& cause : pair.causes()) {
      if (cause.share() <= 0) continue;
      const std::string kind = absl::AsciiStrToLower(v1::Cause::Kind_Name(cause.kind()));
      marks.Add(absl::StrReplaceAll(kind, {{"_", " "}}), FormatShare(cause.share()) + " of the gap",
                {{"row", row}, {"label", OneLine(pair.variant())}, {"x", cause.share()}});
    }
  }
  return std::move(marks).Finish(
      "Causes of the gap",
      "What each rerun with one factor changed has closed of it, and what is left.",
      {{"kind", "bars"}, {"unit", "share"}, {"parts", true}});
}

std::vector<Figure> SweepFigures(const SweptJob& job) {
  std::vector<Figure> figures;
  for (const std::string& parameter : job.parameters) {
    figures.push_back(LinesFigure(job, parameter, "Time", "time",
                                  "Medians. Times too short to resolve are left out.", MarkTimes));
    figures.push_back(LinesFigure(job, parameter, "Time against the baseline", "ratio",
                                  "Below 1x is faster. Bars are 95% intervals.", MarkRatios));
    figures.push_back(LinesFigure(job, parameter, "Rate", RateUnit(job),
                                  "From the work that the job declares.", MarkRates));
  }
  return figures;
}

Figure ChangesFigure(const v1::Cohort& cohort) {
  Marks marks;
  for (const auto& [row, change] : std::views::enumerate(cohort.kernels())) {
    const bool shown = change.verdict() != v1::Change::NOT_SHOWN;
    // Beside others, a probe's scatter would squeeze them into a line.
    if (change.host_timed() && !shown &&
        !std::ranges::all_of(cohort.kernels(), &v1::Change::host_timed))
      continue;
    marks.Add("after",
              absl::StrCat(FormatDuration(change.before_ns()), " → ",
                           FormatDuration(change.after_ns()), ", ", FormatChange(change.ratio())),
              {{"row", row},
               {"label", OneLine(change.kernel())},
               {"x", change.ratio()},
               {"low", change.ratio_low()},
               {"high", change.ratio_high()},
               {"hollow", !shown}});
  }
  return std::move(marks).Finish(
      "Time after against before",
      "Each kernel's median over the devices. The intervals hold together at 95%. A hollow mark "
      "shows no change, and a probe appears only if it has changed.",
      {{"kind", "dots"}, {"unit", "ratio"}});
}

}  // namespace gpucmp
