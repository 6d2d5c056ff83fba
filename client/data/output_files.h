#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/files.h"
#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// The folder of --save-outputs or --dump. A file appears in it once it is whole.
class OutputFiles {
 public:
  // It never replaces one of `inputs`, nor a file that it has written itself. InvalidArgument if
  // the folder cannot be made or written.
  static absl::StatusOr<OutputFiles> Create(const char* option, const std::filesystem::path& folder,
                                            const std::vector<std::filesystem::path>& inputs);

  // The file's name is `words`, the variant and the buffer, with dots between them.
  absl::Status Add(std::vector<std::string> words, const v1::OutputChunk& chunk);

  // The file's name is `words` with dots between them, and `extension`.
  absl::Status Add(const std::vector<std::string>& words, const char* extension,
                   const std::string& text);

  int count() const { return count_; }
  const std::filesystem::path& folder() const { return folder_; }

 private:
  explicit OutputFiles(std::filesystem::path folder) : folder_(std::move(folder)) {}

  std::filesystem::path NewPath(const std::vector<std::string>& words, const char* extension);

  std::filesystem::path folder_;
  std::set<std::filesystem::path> taken_;  // With links resolved.
  // By their words, with the bytes of values that each has. Many devices may be sending at once.
  std::map<std::vector<std::string>, std::pair<PendingFile, uint64_t>> open_;
  int count_ = 0;
};

}  // namespace gpucmp
