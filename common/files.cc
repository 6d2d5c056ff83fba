#include "common/files.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <random>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/units.h"

namespace gpucmp {
namespace {

std::filesystem::path InstallFolder() {
  std::error_code ignored;
  const std::filesystem::path folder =
      std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  return folder.parent_path();
}

}  // namespace

absl::Status SystemError(absl::string_view what) { return absl::ErrnoToStatus(errno, what); }

absl::StatusOr<Descriptor> OpenFile(const std::filesystem::path& path) {
  const std::string what = absl::StrCat("cannot read ", path.string());
  // O_NONBLOCK: opening a named pipe would otherwise wait for a writer.
  Descriptor fd(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat info{};
  if (!fd.valid() || fstat(fd.get(), &info) != 0) return SystemError(what);
  if (!S_ISREG(info.st_mode)) return absl::FailedPreconditionError(what + ": not a regular file");
  return fd;
}

absl::StatusOr<Descriptor> CreateNamelessFile(const std::filesystem::path& folder) {
  std::error_code ignored;
  std::filesystem::create_directories(folder.parent_path(), ignored);
  RETURN_IF_ERROR(MakeOwnFolder(folder));
  // Not O_TMPFILE, which NFS lacks.
  std::string name = folder / ".data-XXXXXX";
  Descriptor fd(mkostemp(name.data(), O_CLOEXEC));
  if (!fd.valid()) return SystemError("cannot write in " + folder.string());
  unlink(name.c_str());
  return fd;
}

std::string PathOf(const Descriptor& file) { return absl::StrCat("/proc/self/fd/", file.get()); }

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path, size_t limit) {
  const std::string what = absl::StrCat("cannot read ", path.string());
  ASSIGN_OR_RETURN(const Descriptor fd, OpenFile(path));
  std::string bytes;
  std::array<char, 65536> chunk;
  while (const ssize_t count = read(fd.get(), chunk.data(), chunk.size())) {
    if (count < 0) return SystemError(what);
    bytes.append(chunk.data(), count);
    if (bytes.size() > limit) {
      return absl::InvalidArgumentError(absl::StrCat(what, ": larger than the limit of ",
                                                     FormatBytes(static_cast<double>(limit))));
    }
  }
  return bytes;
}

absl::Status WriteAll(int fd, absl::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(fd, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return SystemError("cannot write");
    if (count > 0) bytes.remove_prefix(count);
  }
  return absl::OkStatus();
}

absl::StatusOr<PendingFile> PendingFile::Create(const std::filesystem::path& path, mode_t mode) {
  const std::string what = absl::StrCat("cannot write ", path.string());
  std::error_code ignored;
  if (std::filesystem::exists(path, ignored) && !std::filesystem::is_regular_file(path, ignored)) {
    return absl::InvalidArgumentError(what + ": not a regular file");
  }
  std::filesystem::path temporary =
      path.parent_path() / absl::StrCat(".gpucmp-", absl::Hex(std::random_device()()));
  Descriptor fd(open(temporary.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!fd.valid()) return SystemError(what);
  flock(fd.get(), LOCK_EX | LOCK_NB);
  return PendingFile(std::move(fd), std::move(temporary), path);
}

absl::StatusOr<PendingFile> PendingFile::Reopen(const std::filesystem::path& path) {
  Descriptor fd(open(path.c_str(), O_WRONLY | O_APPEND | O_NONBLOCK | O_CLOEXEC));
  if (!fd.valid()) return SystemError(absl::StrCat("cannot write ", path.string()));
  if (flock(fd.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return absl::FailedPreconditionError("another gpucmp is writing " + path.string());
  return PendingFile(std::move(fd), "", path);
}

absl::StatusOr<PendingFile> PendingFile::Nameless(const std::filesystem::path& folder) {
  ASSIGN_OR_RETURN(Descriptor fd, CreateNamelessFile(folder));
  return PendingFile(std::move(fd), "", folder);
}

PendingFile::~PendingFile() {
  if (fd_.valid() && !temporary_.empty()) unlink(temporary_.c_str());
}

absl::Status PendingFile::Append(absl::string_view bytes) {
  const off_t before = lseek(fd_.get(), 0, SEEK_END);
  if (WriteAll(fd_.get(), bytes).ok()) return absl::OkStatus();
  absl::Status error = SystemError(absl::StrCat("cannot write ", path_.string()));
  Truncate(before).IgnoreError();
  return error;
}

absl::Status PendingFile::Truncate(uint64_t size) {
  if (ftruncate(fd_.get(), static_cast<off_t>(size)) == 0) return absl::OkStatus();
  return SystemError(absl::StrCat("cannot write ", path_.string()));
}

absl::Status PendingFile::Publish() {
  if (!temporary_.empty() && rename(temporary_.c_str(), path_.c_str()) != 0) {
    return SystemError(absl::StrCat("cannot write ", path_.string()));
  }
  temporary_.clear();
  return absl::OkStatus();
}

bool PendingFile::WouldReplace() const { return access(path_.c_str(), F_OK) == 0; }

absl::Status WriteFile(const std::filesystem::path& path, absl::string_view bytes, mode_t mode) {
  std::error_code ignored;
  std::filesystem::create_directories(path.parent_path(), ignored);
  ASSIGN_OR_RETURN(PendingFile file, PendingFile::Create(path, mode));
  RETURN_IF_ERROR(file.Append(bytes));
  return file.Publish();
}

absl::Status MakeOwnFolder(const std::filesystem::path& folder) {
  struct stat info{};
  if ((mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) || lstat(folder.c_str(), &info) != 0) {
    return absl::UnavailableError(SystemError("cannot create " + folder.string()).message());
  }
  if (!S_ISDIR(info.st_mode) || info.st_uid != geteuid() || (info.st_mode & 077) != 0) {
    return absl::PermissionDeniedError(
        absl::StrCat(folder.string(), " is not a folder of yours alone; remove it"));
  }
  return absl::OkStatus();
}

std::filesystem::path FolderInTmp() { return absl::StrCat("/tmp/gpucmp-", geteuid()); }

bool IsWithin(const std::filesystem::path& path, const std::filesystem::path& folder) {
  const std::filesystem::path rest = path.lexically_relative(folder);
  return !rest.empty() && *rest.begin() != "..";
}

std::vector<std::filesystem::path> Glob(const std::string& pattern) {
  glob_t found{};
  glob(pattern.c_str(), GLOB_BRACE, nullptr, &found);
  std::vector<std::filesystem::path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::ranges::reverse(paths);
  return paths;
}

std::filesystem::path DaemonProgram() { return InstallFolder() / "bin/gpucmpd"; }

std::filesystem::path WorkerProgram() { return InstallFolder() / "libexec/gpucmp-worker"; }

std::string FileIdentity(const std::filesystem::path& path) {
  struct stat info{};
  stat(path.c_str(), &info);
  return absl::StrCat(path.string(), " ", info.st_size, " ", info.st_mtim.tv_sec, ".",
                      info.st_mtim.tv_nsec);
}

}  // namespace gpucmp
