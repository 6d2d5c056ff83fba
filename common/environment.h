#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace gpucmp {

// The value of an environment variable; empty if it is not set.
std::string Getenv(const char* name);

// The paths in a variable that separates them with colons.
std::vector<std::string> PathsIn(const char* name);

using Environment = std::map<std::string, std::string>;

// All of this process's.
Environment WholeEnvironment();

// What a worker inherits from this process. It is an allow-list, because variables such as
// POCL_EXTRA_BUILD_FLAGS change builds unseen.
Environment WorkerEnvironment();

// The whole environment of a private daemon started from this process.
Environment DaemonEnvironment();

// The folder in the XDG variable `name`, or else `in_home` under $HOME; empty if neither is set.
std::filesystem::path XdgFolder(const char* name, const char* in_home);

}  // namespace gpucmp
