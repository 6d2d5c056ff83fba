#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "gpucmp/v1/job.pb.h"

namespace gpucmp {

// Gives the bytes of a file of at most `limit` bytes.
using FileReader =
    std::function<absl::StatusOr<std::string>(const std::filesystem::path& path, size_t limit)>;

// What a file's extension says of it.
std::pair<v1::Api, v1::Source::Format> KindOfSource(const std::filesystem::path& path);

// Reads a job file, its sources and their headers; data files are only named. Only the form is
// checked; whether names and expressions make sense is the planner's business. Errors are
// InvalidArgument, with the file and line.
absl::StatusOr<v1::Job> LoadJobFile(const std::filesystem::path& path, const FileReader& read);

}  // namespace gpucmp
