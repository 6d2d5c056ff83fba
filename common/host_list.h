// Slurm's notation for many hosts, such as gpu[01-03,7].
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace gpucmp {

inline constexpr size_t kMostHosts = 65536;

absl::Status TooManyHosts();

// In the order that `scontrol show hostnames` gives. Brackets that hold a colon are an IPv6
// address, and stay.
absl::StatusOr<std::vector<std::string>> ExpandHosts(const std::string& list);

// Sorted and each once, with the names that differ only in one number folded together.
std::string FoldHosts(std::vector<std::string> names);

}  // namespace gpucmp
