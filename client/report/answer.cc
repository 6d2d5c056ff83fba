#include "client/report/answer.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/report/hint.h"
#include "common/stats/verdict.h"
#include "common/units.h"

namespace gpucmp {
namespace {

using Comparison = v1::Comparison;
using VariantResult = v1::VariantResult;

// Such as "1.67x faster" and " (1.66–1.67)"; percentages for a small gap.
std::pair<std::string, std::string> Gap(const Comparison& comparison) {
  const bool faster = comparison.verdict() == Comparison::FASTER;
  const char* const way = faster ? " faster" : " slower";
  if (!comparison.has_ratio())
    return {FormatDuration(std::abs(comparison.difference_ns())) + way, ""};
  const double factor = faster ? 1 / comparison.ratio() : comparison.ratio();
  const double low = faster ? 1 / comparison.ratio_high() : comparison.ratio_low();
  const double high = faster ? 1 / comparison.ratio_low() : comparison.ratio_high();
  if (factor >= 1.1)
    return {absl::StrFormat("%.2fx%s", factor, way), absl::StrFormat(" (%.2f–%.2f)", low, high)};
  return {absl::StrFormat("%.1f%%%s", 100 * (factor - 1), way),
          absl::StrFormat(" (%.1f–%.1f%%)", 100 * (low - 1), 100 * (high - 1))};
}

std::string Times(const v1::Result& result, const Comparison& comparison) {
  const std::string both = absl::StrCat(comparison.variant(), " and ", comparison.baseline());
  const double resolution = result.conditions().resolution_ns();
  switch (comparison.verdict()) {
    case Comparison::SAME:
      return absl::StrCat(
          both, " take the same time, to within ",
          VariantNamed(result, comparison.baseline()).median_ns() > 100 * resolution
              ? "1%."
              : absl::StrCat("the ", FormatDuration(resolution), " that the timers resolve."));
    case Comparison::FASTER:
    case Comparison::SLOWER: {
      const auto [gap, interval] = Gap(comparison);
      return absl::StrCat(comparison.variant(), " is ", gap, " than ", comparison.baseline(),
                          interval, ".");
    }
    case Comparison::INCONCLUSIVE:
      return absl::StrCat("No verdict on ", both,
                          comparison.has_ratio()
                              ? absl::StrFormat(" (ratio %.3f, %.3f–%.3f)", comparison.ratio(),
                                                comparison.ratio_low(), comparison.ratio_high())
                              : "",
                          ": ", comparison.reason(), ".");
    default:
      return absl::StrCat(both, " cannot be compared: ", comparison.reason(), ".");
  }
}

std::string Outputs(const v1::Result& result, const Comparison& comparison) {
  if (!HasOutputs(result, comparison)) return "";
  const std::string& detail = comparison.outputs_detail();
  if (comparison.outputs() == Comparison::DIFFERENT) return absl::StrCat("\n", detail, ".");
  if (comparison.outputs() == Comparison::UNCHECKED)
    return absl::StrCat("\nNothing was checked: ", detail, ".");
  return absl::StrCat(comparison.outputs() == Comparison::IDENTICAL
                          ? " Outputs are identical"
                          : " Outputs agree within tolerance",
                      detail.empty() ? "" : ", but ", detail, ".");
}

const char* StatusWords(VariantResult::Status status) {
  switch (status) {
    case VariantResult::SKIPPED:
      return "was skipped";
    case VariantResult::BUILD_FAILED:
      return "failed to build";
    case VariantResult::INVALID:
      return "cannot be launched";
    case VariantResult::FAULTED:
      return "faulted";
    case VariantResult::TIMED_OUT:
      return "timed out";
    default:
      return "could not run";
  }
}

std::string WithoutPairs(const v1::Result& result) {
  const auto alone =
      std::ranges::find(result.variants(), VariantResult::OK, &VariantResult::status);
  if (alone == result.variants().end()) return "Nothing was measured.";
  const double resolution = result.conditions().resolution_ns();
  return absl::StrCat(
      alone->name(), " takes ",
      alone->median_ns() > resolution
          ? FormatDuration(alone->median_ns())
          : absl::StrCat("less than the ", FormatDuration(resolution), " that the timer resolves"),
      ". No other variant ran to compare its time or outputs with.");
}

// The text behind its label, in lines that fit a terminal.
std::string Hanging(const Reason& reason) {
  constexpr size_t kColumns = 94;
  std::string lines = absl::StrFormat("%-5s", reason.label);
  size_t width = lines.size();
  const std::string indent(width, ' ');
  for (const absl::string_view word : absl::StrSplit(reason.text, ' ', absl::SkipEmpty())) {
    if (width > indent.size() && width + word.size() >= kColumns) {
      absl::StrAppend(&lines, "\n", indent);
      width = indent.size();
    }
    absl::StrAppend(&lines, " ", word);
    width += word.size() + 1;
  }
  return lines;
}

void AddVariantNotes(const v1::Result& result, const VariantResult& variant,
                     std::vector<std::string>& notes) {
  if (variant.status() != VariantResult::OK) {
    notes.push_back(
        absl::StrCat(variant.name(), " ", StatusWords(variant.status()), ": ", variant.message()));
  }
  if (!variant.unused_flags().empty() && variant.status() != VariantResult::SKIPPED) {
    notes.push_back(absl::StrCat(
        variant.name(), " has options that do not affect device code, and were set aside: ",
        absl::StrJoin(variant.unused_flags(), " ")));
  }
  if (WaitsForHost(variant) && !result.definition().has_probe()) {
    notes.push_back(
        variant.name() +
        " has launches so short that its time is mostly that of making them, not of its kernels");
  }
  for (const std::string& note : variant.notes())
    notes.push_back(absl::StrCat(variant.name(), " ", note));
  for (const std::string& finding : variant.findings())
    notes.push_back(absl::StrCat(variant.name(), ": ", finding));
}

void AddConditionNotes(const v1::Result& result, std::vector<std::string>& notes) {
  const bool probe = result.definition().has_probe();
  const v1::Conditions& conditions = result.conditions();
  if (conditions.state() == v1::Conditions::DISTURBED) {
    notes.push_back(absl::StrCat("Do not rely on these times: ", conditions.detail(),
                                 "; run again when the device is free"));
  } else if (!result.rounds().empty() && !conditions.precise() && !probe) {
    notes.emplace_back("Time was up before the times were precise; --max-time allows more");
  }
  if (conditions.in_turn()) {
    notes.emplace_back(
        "This GPU allows one context, so the APIs were measured in turn, and drift does not "
        "cancel");
  }
  if (conditions.foreign_load_percent() > 0) {
    notes.push_back(absl::StrCat("Other programs were using ", conditions.foreign_load_percent(),
                                 "% of the GPU when this was measured anyway"));
  } else if (conditions.state() == v1::Conditions::UNKNOWN && !result.rounds().empty() &&
             result.device().kind() == v1::Device::GPU && !probe) {
    notes.emplace_back("This GPU's clocks and throttling could not be read");
  }
}

// For every variant, unless `only` names one.
void AddThresholdNotes(const v1::Result& result, const VariantResult* only, double threshold,
                       std::vector<std::string>& notes) {
  const std::string heading = absl::StrFormat("Threshold %g%%: ", 100 * threshold);
  if (result.comparisons().empty())
    notes.push_back(heading + "undecided, since the job has one variant");
  for (const Comparison& comparison : result.comparisons()) {
    if (only != nullptr && only->name() != comparison.variant()) continue;
    const Gate gate = JudgeThreshold(result, comparison, threshold);
    notes.push_back(absl::StrCat(heading,
                                 gate == Gate::kPassed   ? "passed by "
                                 : gate == Gate::kSlower ? "exceeded by "
                                                         : "undecided for ",
                                 comparison.variant()));
  }
}

}  // namespace

bool BothRan(const v1::Result& result, const Comparison& comparison) {
  return VariantNamed(result, comparison.baseline()).status() == VariantResult::OK &&
         VariantNamed(result, comparison.variant()).status() == VariantResult::OK;
}

bool HasGap(const Comparison& comparison) {
  return comparison.verdict() == Comparison::FASTER || comparison.verdict() == Comparison::SLOWER;
}

bool HasOutputs(const v1::Result& result, const Comparison& comparison) {
  return !result.definition().has_probe() || comparison.outputs() != Comparison::UNCHECKED;
}

std::string ShortVerdict(const Comparison& comparison) {
  switch (comparison.verdict()) {
    case Comparison::SAME:
      return "the same";
    case Comparison::FASTER:
    case Comparison::SLOWER:
      return Gap(comparison).first;
    case Comparison::INCONCLUSIVE:
      return "undecided";
    default:
      return "not comparable";
  }
}

Answer AnswerOf(const v1::Result& result, const Comparison& comparison) {
  const std::string verdict = Times(result, comparison) + Outputs(result, comparison);
  if (result.settings().explain()) return {verdict, Why(result, comparison)};
  const std::string hint = Hint(result, comparison);
  return {absl::StrCat(verdict, hint.empty() ? "" : "\n", hint), {}};
}

std::vector<Answer> AnswersOf(const v1::Result& result) {
  std::vector<Answer> answers;
  for (const Comparison& comparison : result.comparisons()) {
    if (BothRan(result, comparison)) answers.push_back(AnswerOf(result, comparison));
  }
  if (answers.empty()) answers.push_back({WithoutPairs(result), {}});
  return answers;
}

std::vector<std::string> Answers(const v1::Result& result) {
  std::vector<std::string> texts;
  for (const Answer& answer : AnswersOf(result)) {
    std::string& text = texts.emplace_back(answer.verdict);
    for (const Reason& reason : answer.reasons) absl::StrAppend(&text, "\n", Hanging(reason));
  }
  return texts;
}

std::vector<std::string> Notes(const v1::Result& result, std::optional<double> threshold) {
  std::vector<std::string> notes;
  for (const VariantResult& variant : result.variants()) AddVariantNotes(result, variant, notes);
  AddConditionNotes(result, notes);
  if (threshold) AddThresholdNotes(result, nullptr, *threshold, notes);
  return notes;
}

std::vector<std::string> Notes(const v1::Result& result, const VariantResult& variant,
                               std::optional<double> threshold) {
  std::vector<std::string> notes;
  AddVariantNotes(result, variant, notes);
  if (variant.status() == VariantResult::OK) AddConditionNotes(result, notes);
  if (threshold) AddThresholdNotes(result, &variant, *threshold, notes);
  return notes;
}

}  // namespace gpucmp
