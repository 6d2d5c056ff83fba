#include "common/job/suite.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/job/builtins.h"
#include "common/job/limits.h"
#include "common/list_file.h"
#include "common/status_macros.h"

namespace gpucmp {
namespace {

namespace fs = std::filesystem;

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
  ASSIGN_OR_RETURN(const std::string text, IsBuiltinName(name)
                                               ? BuiltinSuites().at(name)
                                               : ReadListFile(name, limits::kJobFileBytes));
  const fs::path folder = fs::path(name).parent_path();
  for (const std::string& entry : EntriesOf(text)) {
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
