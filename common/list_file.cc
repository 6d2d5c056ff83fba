#include "common/list_file.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/files.h"

namespace gpucmp {

absl::StatusOr<std::string> ReadListFile(const std::string& path, size_t limit) {
  const absl::StatusOr<std::string> text = ReadFile(path, limit);
  if (!text.ok()) return absl::InvalidArgumentError(text.status().message());
  if (text->contains('\0'))
    return absl::InvalidArgumentError(path +
                                      ": it holds zero bytes, as UTF-16 does; save it as UTF-8");
  return std::string(absl::StripPrefix(*text, "\xEF\xBB\xBF"));
}

std::vector<std::string> EntriesOf(absl::string_view text) {
  std::vector<std::string> entries;
  for (const absl::string_view line : absl::StrSplit(text, absl::ByAnyChar("\r\n"))) {
    const absl::string_view entry = absl::StripAsciiWhitespace(line.substr(0, line.find('#')));
    if (!entry.empty()) entries.emplace_back(entry);
  }
  return entries;
}

}  // namespace gpucmp
