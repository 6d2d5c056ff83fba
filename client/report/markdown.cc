#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "client/report/diff_summary.h"
#include "client/report/fleet_summary.h"
#include "client/report/formats.h"
#include "client/report/outline.h"
#include "client/report/record.h"
#include "client/report/summary.h"
#include "common/text.h"

namespace gpucmp {
namespace {

// With more jobs than this, a post has room for only those with something that the summary lacks.
constexpr size_t kMostInFull = 4;

// With more devices than this, it has only the fleet's summary.
constexpr size_t kMostDevicesInFull = 4;

constexpr size_t kMostRows = 50;

// Whether the character could be markup where it stands. Escaping all would spoil the plain text.
bool IsMarkup(absl::string_view text, size_t at) {
  const absl::string_view before = text.substr(0, at);
  const absl::string_view after = text.substr(at + 1);
  // Only a number so far, which could start a list.
  const bool numbers = std::ranges::all_of(before, absl::ascii_isdigit);
  const bool ends_word = after.empty() || after[0] == ' ';
  switch (text[at]) {
    case '_':
      return before.empty() || after.empty() || !absl::ascii_isalnum(before.back()) ||
             !absl::ascii_isalnum(after[0]);
    case '-':
    case '+':
    case '=':
      return before.empty();
    case ')':
      return numbers && ends_word;
    case '.':  // These two would make a link.
      return (numbers && ends_word) || absl::EndsWith(before, "www");
    case ':':
      return absl::StartsWith(after, "//");
    default:
      return std::string_view("\\`*[]<>|~&#$@").contains(text[at]);
  }
}

// As one line that shows as it reads.
std::string Plain(absl::string_view raw) {
  std::string line = absl::StrReplaceAll(Printable(raw), {{"\n", " "}, {"\t", " "}});
  absl::RemoveExtraAsciiWhitespace(&line);
  std::string text;
  for (size_t at = 0; at < line.size(); ++at) {
    if (IsMarkup(line, at)) text += '\\';
    text += line[at];
  }
  return text;
}

// An item of a list. Further lines, such as a compiler's log, keep their shape as code.
std::string Item(const std::string& note) {
  const std::pair<std::string, std::string> lines =
      absl::StrSplit(Printable(note), absl::MaxSplits('\n', 1));
  const std::string log(absl::StripTrailingAsciiWhitespace(lines.second));
  std::string item = absl::StrCat("- ", Plain(lines.first), "\n");
  if (log.empty()) return item;
  std::string fence = "```";
  while (log.contains(fence)) fence += fence;
  return absl::StrCat(item, "  ", fence, "\n  ", absl::StrReplaceAll(log, {{"\n", "\n  "}}), "\n  ",
                      fence, "\n");
}

void AppendList(const std::vector<std::string>& notes, std::string& text) {
  for (const std::string& note : notes) text += Item(note);
  if (!notes.empty()) text += "\n";
}

std::string Cell(const std::string& cell) {
  std::string indent;
  for (size_t at = 0; at < cell.size() && cell[at] == ' '; at += 2) indent += "&emsp;";
  return absl::StrCat(" ", indent, Plain(cell), " |");
}

void AppendTable(const Table& table, std::string& text) {
  if (IsEmpty(table)) return;
  const std::vector<size_t> columns = FilledColumns(table.rows);
  if (!table.title.empty()) absl::StrAppend(&text, "**", Plain(table.title), "**\n\n");
  for (const Row& row : table.rows) {
    text += "|";
    for (const size_t column : columns) text += Cell(row[column]);
    text += "\n";
    if (&row != table.rows.data()) continue;
    text += "|";
    for (const size_t column : columns) text += column < table.left ? " --- |" : " ---: |";
    text += "\n";
  }
  text += "\n";
  AppendList(table.remarks, text);
}

void AppendAnswer(const Answer& answer, std::string& text) {
  std::vector<std::string> lines = absl::StrSplit(answer.verdict, '\n');
  absl::StrAppend(&text, "**", Plain(lines[0]), "**\n\n");
  for (size_t line = 1; line < lines.size(); ++line)
    absl::StrAppend(&text, Plain(lines[line]), "\n\n");
  for (const Reason& reason : answer.reasons) {
    absl::StrAppend(&text, reason.label.empty() ? "" : "**" + reason.label + "** ",
                    Plain(reason.text), "\n\n");
  }
}

void AppendStory(const Story& story, const char* level, const std::string& place,
                 std::string& text) {
  absl::StrAppend(&text, level, " ", Plain(story.title + place), "\n\n");
  for (const Answer& answer : story.answers) AppendAnswer(answer, text);
  AppendList(story.notes, text);
  for (const Table& table : story.tables) AppendTable(table, text);
}

void AppendPart(const Part& part, std::optional<double> threshold, std::string& text) {
  const std::string place = " " + Where(*part.results[0]);
  const bool alone = part.chapters.size() == 1;
  if (!alone) AppendStory(Tell(part, threshold), "##", place, text);
  for (const Chapter& chapter : part.chapters) {
    const v1::Settings& settings = chapter.results[0]->settings();
    if (part.chapters.size() <= kMostInFull || chapter.sweep || settings.explain() ||
        settings.fresh_processes())
      AppendStory(Tell(chapter, threshold), alone ? "##" : "###", alone ? place : "", text);
    if (!chapter.sweep || !settings.explain()) continue;
    for (const v1::Result* point : chapter.results)
      AppendStory(Tell(*point, threshold), alone ? "###" : "####", "", text);
  }
  Table record{"Hardware and software", {{"", ""}}, 2, {}};
  for (const Fact& fact : DeviceFacts(*part.results[0]))
    record.rows.push_back({fact.name, fact.value});
  AppendTable(record, text);
}

}  // namespace

std::string ToMarkdown(const Gathered& gathered, std::optional<double> threshold) {
  const v1::Run& run = gathered.run();
  const size_t devices = gathered.table().devices().size();
  std::string text;
  if (devices > 1) {
    Story fleet = TellFleet(gathered, kMostRows);
    fleet.tables.append_range(KernelTables(gathered.table()));
    AppendStory(fleet, "##", "", text);
  }
  if (!run.failures().empty()) text += "## Jobs with no result\n\n";
  AppendList(FailureLines(run), text);
  if (gathered.whole() && devices <= kMostDevicesInFull) {
    for (const Part& part : Outline(run)) AppendPart(part, threshold, text);
  }
  return absl::StrCat(absl::StripTrailingAsciiWhitespace(text), "\n");
}

std::string ToMarkdown(const v1::Diff& diff, const std::string& title) {
  std::string text;
  AppendStory(TellDiff(diff, title, kMostRows), "##", "", text);
  return absl::StrCat(absl::StripTrailingAsciiWhitespace(text), "\n");
}

}  // namespace gpucmp
