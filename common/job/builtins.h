// The jobs and suites of kernels/, which are compiled into the programs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gpucmp/v1/job.pb.h"

namespace gpucmp {

// Of the jobs, sorted.
std::vector<std::string> BuiltinNames();

// The text of each suite, by its name.
std::map<std::string, std::string> BuiltinSuites();

// InvalidArgument for an unknown name.
absl::StatusOr<v1::Job> LoadBuiltin(const std::string& name);

// A job's files by name, changed so that they work in a folder of their own.
absl::StatusOr<std::map<std::string, std::string>> CopyOfBuiltin(const std::string& name);

}  // namespace gpucmp
