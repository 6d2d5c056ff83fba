#include "client/farm/tool.h"

#include <sys/mman.h>
#include <sys/wait.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/environment.h"
#include "common/files.h"
#include "common/process.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {
namespace {

absl::StatusOr<std::string> ContentsOf(const Descriptor& file) {
  return ReadFile(PathOf(file), size_t{16} << 20);
}

}  // namespace

absl::StatusOr<pid_t> StartTool(const std::vector<std::string>& command,
                                const std::vector<int>& descriptors, bool apart) {
  std::vector<std::string> words = {"/usr/bin/env"};
  words.append_range(command);
  return Spawn(words, WholeEnvironment(), descriptors, apart);
}

std::string SaidIn(const Descriptor& log) {
  const std::string said = ContentsOf(log).value_or("");
  return Shorten(
      Printable(absl::StrReplaceAll(absl::StripAsciiWhitespace(said), {{"\r", ""}, {"\n", " / "}})),
      500);
}

absl::StatusOr<std::vector<std::string>> LinesOf(const std::vector<std::string>& command) {
  const Descriptor output(memfd_create("output", MFD_CLOEXEC));
  const Descriptor log(memfd_create("log", MFD_CLOEXEC));
  ASSIGN_OR_RETURN(const pid_t pid,
                   StartTool(command, {-1, output.get(), log.get()}, /*apart=*/false));
  if (int status = 0; waitpid(pid, &status, 0) < 0 || status != 0)
    return absl::UnavailableError(absl::StrCat(command[0], " failed: ", SaidIn(log)));
  ASSIGN_OR_RETURN(const std::string text, ContentsOf(output));
  return std::vector<std::string>(absl::StrSplit(text, '\n', absl::SkipWhitespace()));
}

}  // namespace gpucmp
