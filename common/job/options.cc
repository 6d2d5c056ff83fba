#include "common/job/options.h"

#include <boost/tokenizer.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"

namespace gpucmp {

std::vector<std::string> SplitOptions(const std::string& options) {
  const boost::escaped_list_separator<char> like_a_shell("", " \t\r\n", "\"'");
  std::vector<std::string> words;
  for (const std::string& word : boost::tokenizer(options, like_a_shell)) {
    // A backslash alone continued a line of a Makefile.
    if (!word.empty() && word != "\\") words.push_back(word);
  }
  return words;
}

std::vector<std::string> TakeIncludeDirs(std::string& options) {
  const std::vector<std::string> words = SplitOptions(options);
  std::vector<std::string> folders;
  std::vector<std::string> others;
  for (size_t index = 0; index < words.size(); ++index) {
    absl::string_view word = words[index];
    if ((word == "-I" || word == "--include-path" || word == "-isystem") &&
        index + 1 < words.size()) {
      folders.push_back(words[++index]);
    } else if (word.size() > 2 &&
               (absl::ConsumePrefix(&word, "-I=") || absl::ConsumePrefix(&word, "-I") ||
                absl::ConsumePrefix(&word, "-isystem=") ||
                absl::ConsumePrefix(&word, "--include-path="))) {
      folders.emplace_back(word);
    } else {
      const bool plain = word.find_first_of(" \t\r\n") == absl::string_view::npos;
      others.push_back(plain ? words[index] : absl::StrCat("\"", word, "\""));
    }
  }
  if (!folders.empty()) options = absl::StrJoin(others, " ");
  return folders;
}

}  // namespace gpucmp
