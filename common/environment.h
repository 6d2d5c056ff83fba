#pragma once

#include <map>
#include <string>

namespace gpucmp {

// The value of an environment variable; empty if it is not set.
std::string Getenv(const char* name);

// The whole environment of a worker started from this process. It is an allow-list, because
// variables such as POCL_EXTRA_BUILD_FLAGS change builds unseen.
std::map<std::string, std::string> WorkerEnvironment();

}  // namespace gpucmp
