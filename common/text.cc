#include "common/text.h"

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/units.h"

namespace gpucmp {

using boost::locale::conv::utf_to_utf;

std::string ValidUtf8(absl::string_view bytes) {
  return utf_to_utf<char>(bytes.begin(), bytes.end());
}

std::string Shorten(absl::string_view bytes, size_t limit) {
  return ValidUtf8(bytes.substr(0, limit)) + (bytes.size() > limit ? "…" : "");
}

std::string Quote(absl::string_view bytes) { return absl::StrCat("\"", Shorten(bytes, 120), "\""); }

std::string Printable(absl::string_view bytes) {
  if (std::ranges::all_of(bytes, [](char c) { return (c >= ' ' && c <= '~') || c == '\n'; }))
    return std::string(bytes);
  std::u32string text = utf_to_utf<char32_t>(bytes.begin(), bytes.end());
  std::erase_if(text, [](char32_t c) {
    // Line separators, and the marks that make the text after them run backwards.
    const bool reorders = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    return (c < U' ' && c != U'\n' && c != U'\t') || (c >= 0x7f && c < 0xa0) || reorders;
  });
  return utf_to_utf<char>(text);
}

std::string OneLine(absl::string_view bytes) {
  return absl::StrReplaceAll(Printable(Shorten(bytes, 120)), {{"\n", " "}, {"\t", " "}});
}

std::string QuoteForShell(const std::string& word) {
  const auto plain = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("-_=.,/+").contains(c);
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return word;
  return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", R"('\'')"}}), "'");
}

std::string Place(absl::string_view file, int line) {
  return line == 0 ? Shorten(file, 1000) : absl::StrCat(Shorten(file, 1000), ":", line);
}

std::string Plural(double count, absl::string_view noun) {
  return absl::StrCat(FormatCount(count), " ", noun, count == 1 ? "" : "s");
}

}  // namespace gpucmp
