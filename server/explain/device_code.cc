#include "server/explain/device_code.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/hash.h"
#include "common/text.h"

namespace gpucmp {
namespace {

using Text = re2::StringPiece;
using Span = std::pair<size_t, size_t>;

const RE2& Latin1(const char* pattern) { return *new RE2(pattern, RE2::Latin1); }

const RE2& Directive() {
  static const RE2& directive = Latin1(R"((?m)^[ \t]*(#(?:\\\r?\n|[^\n])*))");
  return directive;
}

// Where each match has the pattern's group.
std::vector<Span> Spans(const std::string& text, const RE2& compiled) {
  std::vector<Span> spans;
  std::array<Text, 2> groups;
  for (size_t from = 0;
       compiled.Match(text, from, text.size(), RE2::UNANCHORED, groups.data(), 2);) {
    const size_t begin = groups[1].data() - text.data();
    from = spans.emplace_back(begin, begin + groups[1].size()).second;
  }
  return spans;
}

std::string Blank(std::string text, const std::vector<Span>& spans) {
  for (const auto& [begin, end] : spans) {
    for (size_t index = begin; index < end; ++index) text[index] = text[index] == '\n' ? '\n' : ' ';
  }
  return text;
}

// Just past the bracket that closes the first `open` from `from` on; npos if there is none.
size_t PastClosing(std::string_view text, size_t from, char open, char close) {
  for (int depth = 0; from < text.size(); ++from) {
    if (text[from] == open) ++depth;
    if (text[from] == close && --depth == 0) return from + 1;
  }
  return std::string::npos;
}

// `from` is just past a "for".
bool IsInnerLoop(const std::string& code, size_t from) {
  static const RE2& loop = Latin1(R"(\b(?:for|while)\b)");
  Text next;
  if (!loop.Match(code, from, code.size(), RE2::UNANCHORED, &next, 1)) return true;
  const std::string_view before(code.data(), next.data() - code.data());
  const size_t end = before.find_first_of(";{", PastClosing(before, from, '(', ')'));
  return end != std::string::npos &&
         (before[end] == ';' || PastClosing(before, end, '{', '}') != std::string::npos);
}

// One of a program's files, and what of it is searched. All texts have the file's length.
struct File {
  std::string name;
  std::string code;  // Without comments and strings.
  std::string view;  // Only the part.

  void Show(Span span) {
    view.replace(span.first, span.second - span.first, code, span.first, span.second - span.first);
  }
};

void ShowFunctions(const v1::VariantPlan& plan, Part part, File& file) {
  std::vector<std::string> names;
  for (const std::string& kernel : plan.program().kernels())
    RE2::PartialMatch(kernel, R"(^(?:[^<(]*::)?(\w+))", &names.emplace_back());
  const RE2 launched(absl::StrCat(R"(\b(?:)", absl::StrJoin(names, "|"), R"()\s*[(<])"),
                     RE2::Latin1);
  const RE2 function(R"(\)[\w\s]*$)", RE2::Latin1);
  const RE2 mark(plan.outcome().api() == v1::CUDA ? R"(\b__device__\b)" : R"(\b(__)?kernel\b)",
                 RE2::Latin1);
  const std::string bare = Blank(file.code, Spans(file.code, Directive()));
  for (size_t start = 0, at = 0; (at = bare.find_first_of("{};", start)) != std::string::npos;) {
    const Span head(std::exchange(start, at + 1), at);
    const Text header(&bare[head.first], at - head.first);
    if (bare[at] != '{' || !RE2::PartialMatch(header, function)) continue;
    start = std::min(PastClosing(bare, at, '{', '}'), bare.size());
    const bool kernel = RE2::PartialMatch(header, launched);
    const bool helper = RE2::PartialMatch(header, mark) == (plan.outcome().api() == v1::CUDA);
    if (part == Part::kSignatures && kernel) file.Show(head);
    if (part == Part::kBodies && (kernel || helper)) file.Show({at, start});
  }
}

void ShowUsedMacros(std::vector<File>& files) {
  // Twice, for macros that use others.
  for (int pass = 0; pass < 2; ++pass) {
    std::set<std::string> words;
    for (const File& file : files) {
      for (const absl::string_view word : absl::StrSplit(
               file.view, absl::ByAnyChar(" \t\r\n\\#()[]{}<>+-*/%&|^~!?:;,.="), absl::SkipEmpty()))
        words.emplace(word);
    }
    const RE2 define(R"(#\s*define\s+(\w+))", RE2::Latin1);
    for (File& file : files) {
      for (const Span& span : Spans(file.code, Directive())) {
        Text line(&file.code[span.first], span.second - span.first);
        if (std::string name; RE2::Consume(&line, define, &name) && words.contains(name))
          file.Show(span);
      }
    }
  }
}

// The source first, then the headers.
std::vector<File> Lex(const v1::VariantPlan& plan, Part part) {
  const v1::ProgramSource& program = plan.program();
  std::vector<File> files;
  if (program.source().format() != v1::Source::FORMAT_UNSPECIFIED) return files;
  const auto add = [&](const std::string& prefix, const v1::Source& source) {
    const std::string& text = source.content();
    static const RE2& inert = Latin1(R"((?s)(/\*.*?\*/|//[^\n]*|"(?:[^"\\\n]|\\.)*"|'\\?.'))");
    std::string code = Blank(text, Spans(text, inert));
    std::string view = part == Part::kAll ? code : Blank(text, {{0, text.size()}});
    files.push_back({prefix + source.name(), std::move(code), std::move(view)});
    if (part != Part::kAll) ShowFunctions(plan, part, files.back());
  };
  add("", program.source());
  for (const v1::Source& header : program.headers().files())
    add(program.headers().prefix(), header);
  if (part == Part::kBodies) ShowUsedMacros(files);
  return files;
}

// Each pattern looks at the same few programs, and lexing one takes far longer than searching it.
const std::vector<File>& FilesOf(const v1::VariantPlan& plan, Part part) {
  constexpr size_t kMostPrograms = 16;
  thread_local std::map<std::pair<std::string, Part>, std::vector<File>> lexed;
  const v1::ProgramSource& program = plan.program();
  const std::pair key(
      HashName(absl::StrCat(plan.outcome().api(), absl::StrJoin(program.kernels(), ";"),
                            program.source().SerializeAsString(),
                            program.headers().SerializeAsString())),
      part);
  if (lexed.contains(key)) return lexed[key];
  if (lexed.size() == kMostPrograms) lexed.clear();
  return lexed[key] = Lex(plan, part);
}

std::vector<std::pair<Span, Match>> MatchesIn(const File& file, const RE2& pattern) {
  std::vector<std::pair<Span, Match>> matches;
  size_t counted = 0;
  int64_t line = 1;
  for (const Span& span : Spans(file.view, pattern)) {
    const std::string_view passed(&file.view[counted], span.second - counted);
    line += std::ranges::count(passed, '\n');
    counted = span.second;
    std::string text = file.view.substr(span.first, span.second - span.first);
    const bool inner = text.ends_with("for") && IsInnerLoop(file.view, span.second);
    matches.emplace_back(span,
                         Match{std::move(text), Place(file.name, static_cast<int>(line)), inner});
  }
  return matches;
}

}  // namespace

std::vector<Match> Find(const v1::VariantPlan& plan, Part part, const std::string& pattern) {
  const RE2 compiled(pattern, RE2::Latin1);
  std::vector<Match> found;
  for (const File& file : FilesOf(plan, part)) {
    for (auto& entry : MatchesIn(file, compiled)) found.push_back(std::move(entry.second));
  }
  return found;
}

std::vector<Match> Replace(v1::VariantPlan& plan, Part part, const std::string& pattern,
                           absl::FunctionRef<std::string(const Match&)> with) {
  const RE2 compiled(pattern, RE2::Latin1);
  std::vector<Match> changed;
  int header = -1;
  for (const File& file : FilesOf(plan, part)) {
    v1::ProgramSource& program = *plan.mutable_program();
    std::string& content =
        *(header < 0 ? program.mutable_source() : program.mutable_headers()->mutable_files(header))
             ->mutable_content();
    ++header;
    std::string result;
    size_t copied = 0;
    for (auto& [span, match] : MatchesIn(file, compiled)) {
      const std::string text = with(match);
      if (text == match.text) continue;
      result.append(content, copied, span.first - copied);
      result.append(std::ranges::count(match.text, '\n'), '\n').append(text);
      copied = span.second;
      changed.push_back(std::move(match));
    }
    content = result.append(content, copied);
  }
  return changed;
}

std::string Places(const std::vector<Match>& matches) {
  constexpr size_t kShown = 3;
  std::set<std::string> seen;
  std::vector<std::string> shown;
  std::string file;
  for (const Match& match : matches) {
    if (!seen.insert(match.place).second || shown.size() == kShown) continue;
    const std::string own = match.place.substr(0, match.place.rfind(':') + 1);
    shown.push_back(match.place.substr(std::exchange(file, own) == own ? own.size() : 0));
  }
  const auto more = static_cast<double>(seen.size() - shown.size());
  return absl::StrCat(absl::StrJoin(shown, ", "),
                      more > 0 ? " and " + Plural(more, "more line") : "");
}

}  // namespace gpucmp
