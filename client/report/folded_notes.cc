#include "client/report/folded_notes.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/report/answer.h"

namespace gpucmp {

void FoldedNotes::Add(const std::string& label, const v1::Result& result) {
  ++results_;
  std::vector<std::string> own = Notes(result, threshold_);
  for (const v1::Comparison& comparison : result.comparisons()) {
    const std::string detail = HasOutputs(result, comparison) ? comparison.outputs_detail() : "";
    if (BothRan(result, comparison) &&
        (comparison.verdict() == v1::Comparison::NOT_COMPARABLE || !detail.empty()))
      own.push_back(detail.empty() ? comparison.reason() : detail);
  }
  for (const std::string& note : own) {
    if (!labels_.contains(note)) notes_.push_back(note);
    labels_[note].push_back(label);
  }
}

std::vector<std::string> FoldedNotes::Lines(absl::string_view preposition, size_t most) const {
  std::vector<std::string> lines = notes_;
  for (std::string& line : lines) {
    std::vector<std::string> labels = labels_.at(line);
    if (labels.size() >= results_) continue;
    const size_t more = labels.size() > most ? labels.size() - (most - 1) : 0;
    labels.resize(labels.size() - more);
    line = absl::StrCat(preposition, " ", absl::StrJoin(labels, "; "),
                        more > 0 ? absl::StrCat(" and ", more, " more") : "", ": ", line);
  }
  return lines;
}

}  // namespace gpucmp
