// All that the client prints. Text is stripped of whatever could steer a terminal.
#pragma once

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace gpucmp {

// To standard output.
absl::Status Print(absl::string_view text);

// One message to standard error, after the program's name.
void Note(absl::string_view message);

// Shows `text` on standard error until the next output, if that is a terminal.
void ShowProgress(absl::string_view text);

// The same, but without a terminal it is a Note(), one in ten seconds at most.
void ShowWaiting(absl::string_view text);

}  // namespace gpucmp
