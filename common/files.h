#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/descriptor.h"

namespace gpucmp {

// "`what`: " and the text for the current errno.
absl::Status SystemError(absl::string_view what);

// Opens a regular file for reading.
absl::StatusOr<Descriptor> OpenFile(const std::filesystem::path& path);

// A file in `folder`, which is this user's alone, that is gone once it is closed.
absl::StatusOr<Descriptor> CreateNamelessFile(const std::filesystem::path& folder);

// A name by which this process can open a file that it has open.
std::string PathOf(const Descriptor& file);

// The bytes of a regular file of at most `limit` bytes.
absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path, size_t limit);

absl::Status WriteAll(int fd, absl::string_view bytes);

// A file that takes the place of `path` only on Publish(), so that readers never see half of it
// and a failure leaves what was there. It may be appended to afterwards.
class PendingFile {
 public:
  static absl::StatusOr<PendingFile> Create(const std::filesystem::path& path, mode_t mode = 0666);
  // An existing file, as if it had just been published. It fails while another has it open so.
  static absl::StatusOr<PendingFile> Reopen(const std::filesystem::path& path);
  // One that is gone once it is closed, whether or not it is published.
  static absl::StatusOr<PendingFile> Nameless(const std::filesystem::path& folder);
  PendingFile(PendingFile&&) = default;
  PendingFile& operator=(PendingFile&&) = delete;
  ~PendingFile();

  // Adds all of `bytes` or none.
  absl::Status Append(absl::string_view bytes);
  absl::Status Truncate(uint64_t size);
  absl::Status Publish();
  bool WouldReplace() const;
  const Descriptor& descriptor() const { return fd_; }

 private:
  PendingFile(Descriptor fd, std::filesystem::path temporary, std::filesystem::path path)
      : fd_(std::move(fd)), temporary_(std::move(temporary)), path_(std::move(path)) {}

  Descriptor fd_;
  std::filesystem::path temporary_;  // Empty once published.
  std::filesystem::path path_;
};

// Writes a whole file through a PendingFile, in a folder that it makes if need be.
absl::Status WriteFile(const std::filesystem::path& path, absl::string_view bytes,
                       mode_t mode = 0666);

// Makes `folder` unless it exists, and fails unless it is this user's alone.
absl::Status MakeOwnFolder(const std::filesystem::path& folder);

// Where to keep things when the environment names no usable place.
std::filesystem::path FolderInTmp();

// Whether `path` is `folder` or lies under it, going by their names alone.
bool IsWithin(const std::filesystem::path& path, const std::filesystem::path& folder);

// The paths that a shell's pattern matches. The last by name comes first, which is mostly the
// newest.
std::vector<std::filesystem::path> Glob(const std::string& pattern);

// gpucmp's other programs, found relative to the running one.
std::filesystem::path DaemonProgram();
std::filesystem::path WorkerProgram();

// Text that changes when the file is replaced or rewritten.
std::string FileIdentity(const std::filesystem::path& path);

}  // namespace gpucmp
