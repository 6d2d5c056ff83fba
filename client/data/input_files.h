#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/mapped_file.h"
#include "gpucmp/v1/job.pb.h"

namespace gpucmp {

// A data file of a job, ready to be uploaded.
struct InputFile {
  std::filesystem::path path;
  std::string hash;
  absl::string_view values;  // Within `mapping`.
  MappedFile mapping;
};

// Gives the path to open for one that a job names, or refuses it.
using PathCheck =
    std::function<absl::StatusOr<std::filesystem::path>(const std::filesystem::path& path)>;

// Opens the data files that `job` names, and describes them in it. Errors are InvalidArgument, with
// the job's file and line.
absl::StatusOr<std::vector<InputFile>> OpenInputFiles(v1::Job& job, const PathCheck& check);

}  // namespace gpucmp
