#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace gpucmp {

// What a confined worker may read and run: the system's software, drivers and toolkits. It follows
// from the variables of WorkerEnvironment(), so the daemon and its workers agree on it.
std::vector<std::filesystem::path> ReadablePaths();

// The one of those that holds `path`, if any does.
std::optional<std::filesystem::path> ReadableThrough(const std::filesystem::path& path);

}  // namespace gpucmp
