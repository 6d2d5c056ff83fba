// The user's inventory: named groups of hosts.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/tls/credentials.h"

namespace gpucmp {

struct Group {
  std::vector<std::string> labels;  // Its name is one of them.
  std::vector<std::string> on;
  TlsFiles tls;
};

std::filesystem::path GroupsFile();

// None where there is no such file.
absl::StatusOr<std::vector<Group>> LoadGroups();

}  // namespace gpucmp
