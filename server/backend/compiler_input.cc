#include "server/backend/compiler_input.h"

#include <re2/re2.h>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "common/spelling.h"
#include "common/text.h"

namespace gpucmp {

std::string CompilerInput(const v1::ProgramSource& source) {
  std::string defines;
  for (const std::string& name : Keys(source.defines())) {
    absl::StrAppend(&defines, "#define ", name, " ", source.defines().at(name), "\n");
  }
  // Compilers accept a byte-order mark only at the very start, if at all. The defines come again at
  // the end, to get a warning also where the source has replaced one after an #undef.
  return absl::StrCat(defines, "#line 1 \"", absl::Utf8SafeCEscape(source.source().name()), "\"\n",
                      absl::StripPrefix(source.source().content(), "\xEF\xBB\xBF"), "\n\n",
                      defines);
}

std::string WithSourceLines(const std::string& log, const v1::ProgramSource& source) {
  static const RE2* const place = new RE2(R"((?s)(.*?)<kernel>:(\d+))", RE2::Latin1);
  std::string mended;
  re2::StringPiece rest = log;
  std::string before;
  for (int line = 0; RE2::Consume(&rest, *place, &before, &line);) {
    const int own = line - source.defines_size() - 1;
    absl::StrAppend(&mended, before,
                    own > 0 ? Place(source.source().name(), own) : Place("defines", line));
  }
  return mended.append(rest.data(), rest.size());
}

std::string WithColonLines(std::string log) {
  RE2::GlobalReplace(&log, RE2(R"((?m)^(\S[^\n]*?)\((\d+)\): )", RE2::Latin1), R"(\1:\2: )");
  return log;
}

bool ReadsOtherFiles(const v1::ProgramSource& source) {
  static const RE2* const foreign_include =
      new RE2(R"(#\s*include\s*([^<"\s]|[<"]/))", RE2::Latin1);
  const auto reads = [](const v1::Source& file) {
    return RE2::PartialMatch(file.content(), *foreign_include);
  };
  return reads(source.source()) || std::ranges::any_of(source.headers().files(), reads);
}

bool Redefines(const std::string& log, const std::string& macro) {
  return absl::StrContains(log, absl::StrCat("'", macro, "' macro redefined")) ||
         absl::StrContains(log, absl::StrCat("\"", macro, "\" redefined")) ||
         absl::StrContains(log, absl::StrCat("'", macro, "' redefined")) ||
         absl::StrContains(log, absl::StrCat("redefinition of macro \"", macro, "\""));
}

std::string TidyLog(absl::string_view log) {
  const std::string text = absl::StrReplaceAll(log, {{absl::string_view("\0", 1), ""}});
  return Shorten(absl::StripAsciiWhitespace(text), size_t{32} << 10);
}

absl::Status Missing(const v1::ProgramSource& source, const char* what, const std::string& name,
                     const std::vector<std::string>& present) {
  return absl::NotFoundError(absl::StrCat(source.source().name(), " has no ", what, " ",
                                          Quote(name), Suggest(name, present)));
}

}  // namespace gpucmp
