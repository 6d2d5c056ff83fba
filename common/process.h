#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace gpucmp {

// Starts `command` in a session of its own, in the root folder, with default signal handling and
// exactly `environment`. Its descriptors 0, 1, 2, ... are copies of `descriptors`, where -1
// stands for /dev/null; it gets no others. The caller reaps it. Unless it is `apart`, it shares the
// caller's folder and process group instead, and so is killed with that.
absl::StatusOr<pid_t> Spawn(const std::vector<std::string>& command,
                            const std::map<std::string, std::string>& environment,
                            const std::vector<int>& descriptors, bool apart = true);

struct Finished {
  int wait_status = 0;
  std::string output;  // Of both streams.
};

// Runs `command` to its end, not `apart`, and keeps the first `limit` bytes that it writes.
absl::StatusOr<Finished> RunToEnd(const std::vector<std::string>& command,
                                  const std::map<std::string, std::string>& environment,
                                  size_t limit);

// Such as "exited with status 1" or "was killed by SIGSEGV", for a status from waitpid().
std::string DescribeExit(int wait_status);

}  // namespace gpucmp
