#include "client/report/cases.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/report/answer.h"
#include "client/report/summary.h"
#include "common/in_parts.h"
#include "common/status_macros.h"

namespace gpucmp {

absl::Status ForAllCases(const Gathered& gathered, std::optional<double> threshold,
                         absl::FunctionRef<absl::Status(std::span<const Case>)> take) {
  std::map<std::string, int> seen;
  size_t number = 0;
  const auto take_results = [&](Gathered::Batch results) {
    std::vector<Case> cases;
    for (const v1::Result* result : results) {
      const int turn = ++seen[absl::StrCat(DeviceLabel(*result), " ",
                                           result->definition().version(), " ", JobTitle(*result))];
      for (const v1::VariantResult& variant : result->variants()) {
        const auto own =
            std::ranges::find(result->comparisons(), variant.name(), &v1::Comparison::variant);
        cases.push_back({result, &variant, own == result->comparisons().end() ? nullptr : &*own,
                         turn == 1 ? result->job() : absl::StrCat(result->job(), "#", turn),
                         ExitFor(*result, variant, threshold), number++});
      }
    }
    return take(cases);
  };
  return gathered.Replay(take_results).status();
}

absl::Status WriteEach(size_t count, absl::FunctionRef<std::string(size_t)> render, Write write) {
  const auto render_part = [&](size_t first, size_t end) {
    std::string text;
    for (; first < end; ++first) text += render(first);
    return text;
  };
  for (const std::string& text : InParts(count, 4, render_part)) RETURN_IF_ERROR(write(text));
  return absl::OkStatus();
}

bool Skipped(const Case& item) {
  return item.exit == Exit::kOk && item.variant->status() == v1::VariantResult::SKIPPED;
}

std::string Account(const Case& item, std::optional<double> threshold) {
  std::vector<std::string> lines = Notes(*item.result, *item.variant, threshold);
  if (item.comparison != nullptr && BothRan(*item.result, *item.comparison)) {
    const Answer answer = AnswerOf(*item.result, *item.comparison);
    lines.insert(lines.begin(), answer.verdict);
    for (const Reason& reason : answer.reasons)
      lines.push_back(absl::StrCat(reason.label, reason.label.empty() ? "" : " ", reason.text));
  }
  return absl::StrJoin(lines, "\n");
}

std::string DeviceLabel(const v1::Result& result) {
  return absl::StrCat(result.host(), ":", result.device().index());
}

}  // namespace gpucmp
