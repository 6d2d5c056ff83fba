#include "client/report/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <mutex>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/environment.h"
#include "common/files.h"
#include "common/stopwatch.h"
#include "common/text.h"

namespace gpucmp {
namespace {

bool HasTerminal() {
  static const bool terminal = isatty(STDERR_FILENO) != 0 && Getenv("TERM") != "dumb";
  return terminal;
}

}  // namespace

absl::Status Print(absl::string_view text) {
  ShowProgress("");
  if (WriteAll(STDOUT_FILENO, Printable(text)).ok()) return absl::OkStatus();
  return absl::UnavailableError(SystemError("cannot write to standard output").message());
}

void Note(absl::string_view message) {
  ShowProgress("");
  WriteAll(STDERR_FILENO, absl::StrCat("gpucmp: ", Printable(message), "\n")).IgnoreError();
}

void ShowProgress(absl::string_view text) {
  static std::atomic<bool> showing = false;
  if (!HasTerminal() || (text.empty() && !showing)) return;
  showing = !text.empty();
  // A line that wraps could not be erased.
  winsize size{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  const std::string line = Shorten(absl::StrReplaceAll(text, {{"\n", " "}, {"\t", " "}}),
                                   size.ws_col > 2 ? size.ws_col - 2 : 78);
  WriteAll(STDERR_FILENO, absl::StrCat("\r\x1b[K", Printable(line))).IgnoreError();
}

void ShowWaiting(absl::string_view text) {
  if (HasTerminal()) return ShowProgress(text);
  static std::mutex mutex;
  static std::optional<Stopwatch> since;
  const std::scoped_lock lock(mutex);
  if (since && since->Seconds() < 10) return;
  since.emplace();
  Note(text);
}

}  // namespace gpucmp
