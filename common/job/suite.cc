#include "common/job/suite.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/files.h"
#include "common/job/builtins.h"
#include "common/job/limits.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<std::string> TextOf(const std::string& suite) {
  if (IsBuiltinName(suite)) return BuiltinSuites().at(suite);
  const absl::StatusOr<std::string> text = ReadFile(suite, limits::kJobFileBytes);
  if (!text.ok()) return absl::InvalidArgumentError(text.status().message());
  if (text->contains('\0'))
    return absl::InvalidArgumentError(suite +
                                      ": it holds zero bytes, as UTF-16 does; save it as UTF-8");
  return std::string(absl::StripPrefix(*text, "\xEF\xBB\xBF"));
}

absl::Status Add(const std::string& name, std::set<fs::path>& seen,
                 std::vector<std::string>& jobs) {
  std::error_code ignored;
  if (!seen.insert(IsBuiltinName(name) ? fs::path(name)
                                       : fs::weakly_canonical(fs::absolute(name, ignored), ignored))
           .second)
    return absl::OkStatus();
  if (seen.size() > limits::kSuiteEntries)
    return absl::InvalidArgumentError(
        absl::StrCat("a suite has at most ", limits::kSuiteEntries, " entries"));
  if (!IsSuite(name)) {
    jobs.push_back(name);
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const std::string text, TextOf(name));
  const fs::path folder = fs::path(name).parent_path();
  for (const absl::string_view line : absl::StrSplit(text, absl::ByAnyChar("\r\n"))) {
    const std::string entry(absl::StripAsciiWhitespace(line.substr(0, line.find('#'))));
    if (entry.empty()) continue;
    RETURN_IF_ERROR(Add(IsBuiltinName(entry) ? entry : (folder / entry).string(), seen, jobs));
  }
  return absl::OkStatus();
}

}  // namespace

bool IsSuite(const std::string& name) {
  return IsBuiltinName(name) ? BuiltinSuites().contains(name)
                             : absl::EndsWithIgnoreCase(name, ".suite");
}

absl::StatusOr<std::vector<std::string>> JobsOf(const std::string& name) {
  std::set<fs::path> seen;
  std::vector<std::string> jobs;
  RETURN_IF_ERROR(Add(name, seen, jobs));
  if (jobs.empty())
    return absl::InvalidArgumentError(name + " names no job; write one on each line");
  return jobs;
}

}  // namespace gpucmp
