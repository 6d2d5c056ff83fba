#include "common/job/options.h"

#include <re2/re2.h>

#include <array>

#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "common/text.h"

namespace gpucmp {

std::optional<std::vector<std::string>> SplitOptions(const std::string& options) {
  // A backslash by itself continued a line of a Makefile.
  static const RE2* const gap = new RE2(R"((?:\s|\\\r?\n)+(?:\\(?:\s+|$))*|$)", RE2::Latin1);
  static const RE2* const piece =
      new RE2(R"re((?s)'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"\\]+))re", RE2::Latin1);
  std::vector<std::string> words(1);
  for (re2::StringPiece rest = options; !rest.empty();) {
    std::array<std::string, 4> parts;
    auto& [single, doubled, escaped, plain] = parts;
    if (RE2::Consume(&rest, *gap)) {
      words.emplace_back();
    } else if (RE2::Consume(&rest, *piece, &single, &doubled, &escaped, &plain)) {
      RE2::GlobalReplace(&doubled, R"(\\([$`"\\]))", R"(\1)");
      words.back() += absl::StrJoin(parts, "");
    } else {
      return std::nullopt;
    }
  }
  std::erase(words, "");
  return words;
}

std::vector<std::string> TakeIncludeDirs(std::string& options) {
  const std::vector<std::string> words = SplitOptions(options).value_or({});
  std::vector<std::string> folders;
  std::vector<std::string> others;
  for (size_t index = 0; index < words.size(); ++index) {
    absl::string_view word = words[index];
    if ((word == "-I" || word == "--include-path" || word == "-isystem" ||
         word == "--system-include") &&
        index + 1 < words.size()) {
      folders.push_back(words[++index]);
    } else if (word.size() > 2 &&
               (absl::ConsumePrefix(&word, "-I=") || absl::ConsumePrefix(&word, "-I") ||
                absl::ConsumePrefix(&word, "-isystem=") ||
                absl::ConsumePrefix(&word, "--system-include=") ||
                absl::ConsumePrefix(&word, "--include-path="))) {
      folders.emplace_back(word);
    } else {
      others.push_back(QuoteForShell(words[index]));
    }
  }
  if (!folders.empty()) options = absl::StrJoin(others, " ");
  return folders;
}

}  // namespace gpucmp
