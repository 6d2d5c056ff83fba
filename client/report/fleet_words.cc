#include "client/report/fleet_words.h"

#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/host_list.h"
#include "common/text.h"
#include "common/units.h"

namespace gpucmp {
namespace {

constexpr size_t kHostsWidth = 36;

const char* CauseOf(const v1::Failure& failure) {
  if (failure.kind() == v1::Failure::BAD_INPUT) return "refused";
  switch (failure.obstacle()) {
    case v1::Failure::BUSY:
      return "busy";
    case v1::Failure::DRAINED:
      return "drained";
    case v1::Failure::UNREACHABLE:
      return "unreachable";
    case v1::Failure::INTERRUPTED:
      return "interrupted";
    default:
      return "not done";
  }
}

std::string AndMore(size_t count) {
  return absl::StrCat("And ", FormatCount(static_cast<double>(count)), " more.");
}

}  // namespace

std::string FormatChange(double ratio) {
  return ratio < 2 ? absl::StrFormat("%+.1f%%", 100 * (ratio - 1)) : FormatRatio(ratio);
}

std::string FormatPercent(double share) { return absl::StrFormat("%.1f%%", 100 * share); }

std::string CountOf(size_t count, absl::string_view noun) {
  return Plural(static_cast<double>(count), noun);
}

std::string HostWords(std::vector<std::string> hosts, size_t width) {
  const std::string folded = FoldHosts(std::move(hosts));
  if (folded.size() <= width) return OneLine(folded);
  // Half of a name or number would be another host's.
  const size_t comma = folded.rfind(',', width);
  const size_t end = comma == std::string::npos ? folded.find(',') : comma;
  return OneLine(end == std::string::npos ? folded : folded.substr(0, end) + ",…");
}

std::string DeviceWords(const google::protobuf::RepeatedPtrField<std::string>& labels) {
  if (labels.size() <= 2) return OneLine(absl::StrJoin(labels, ", "));
  std::set<std::string> hosts;
  for (const std::string& label : labels) hosts.insert(label.substr(0, label.rfind(':')));
  return absl::StrCat(CountOf(labels.size(), "device"), " of ",
                      HostWords({hosts.begin(), hosts.end()}, kHostsWidth));
}

void KeepFirst(std::vector<std::string>& lines, size_t most) {
  if (lines.size() <= most + 1) return;
  lines[most] = AndMore(lines.size() - most);
  lines.resize(most + 1);
}

void KeepFirst(Table& table, size_t most) {
  if (table.rows.size() <= most + 2) return;
  table.remarks.insert(table.remarks.begin(), AndMore(table.rows.size() - most - 1));
  table.rows.resize(most + 1);
}

std::vector<std::string> RemarkLines(const RemarkList& remarks) {
  std::vector<std::string> lines;
  for (const v1::Remark& remark : remarks) {
    const int count = remark.kernels_size();
    const std::string kernels = count <= 2
                                    ? absl::StrJoin(remark.kernels(), ", ")
                                    : absl::StrCat(remark.kernels(0), " and ", count - 1, " more");
    const std::string devices = DeviceWords(remark.devices());
    lines.push_back(absl::StrCat(OneLine(kernels), count > 0 && !devices.empty() ? " on " : "",
                                 devices, ": ", OneLine(remark.text())));
  }
  return lines;
}

std::vector<std::string> FailureCounts(const FailureList& failures) {
  struct Cause {
    size_t count = 0;
    std::set<std::string> hosts;
  };
  std::map<std::string, Cause> causes;
  for (const v1::Failure& failure : failures) {
    Cause& cause = causes[CauseOf(failure)];
    ++cause.count;
    if (!failure.host().empty()) cause.hosts.insert(failure.host());
  }
  std::vector<std::string> lines;
  lines.reserve(causes.size());
  for (const auto& [words, cause] : causes) {
    lines.push_back(absl::StrCat(CountOf(cause.count, "failure"), ", ", words,
                                 cause.hosts.empty() ? "" : ": ",
                                 HostWords({cause.hosts.begin(), cause.hosts.end()}, 60)));
  }
  return lines;
}

std::string RenderStory(const Story& story) {
  std::string text = story.title + "\n";
  std::vector<std::string> lines;
  for (const Answer& answer : story.answers)
    lines.append_range(std::vector<std::string>(absl::StrSplit(answer.verdict, '\n')));
  lines.append_range(story.notes);
  text += Paragraph(lines);
  for (const Table& table : story.tables) {
    if (IsEmpty(table)) continue;
    absl::StrAppend(&text, "\n", table.title, table.title.empty() ? "" : "\n");
    const std::string rows = RenderTable(table.rows, table.left);
    // A list has no headings.
    text += rows.starts_with('\n') ? rows.substr(1) : rows;
    for (const std::string& remark : table.remarks) absl::StrAppend(&text, "  ", remark, "\n");
  }
  return text;
}

}  // namespace gpucmp
