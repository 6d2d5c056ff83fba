#include "server/daemon/data_store.h"

#include <fcntl.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/files.h"
#include "common/hash.h"
#include "common/job/limits.h"
#include "common/mapped_file.h"
#include "common/plan.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "common/units.h"

namespace gpucmp {
namespace {

// Between an upload and its job.
constexpr double kShortestStayS = 10;

absl::Status TooMuch(const Policy& policy) {
  return absl::ResourceExhaustedError(
      absl::StrCat("this daemon holds at most ", limits::kDataFiles, " data files of one user",
                   policy.data_bytes == UINT64_MAX
                       ? ""
                       : absl::StrCat(", and ", FormatBytes(static_cast<double>(policy.data_bytes)),
                                      " of them (--data-space)")));
}

absl::Status CannotKeep(const absl::Status& error) {
  return absl::ResourceExhaustedError(
      absl::StrCat("the daemon cannot keep a data file: ", error.message()));
}

absl::StatusOr<Descriptor> Receive(const std::filesystem::path& folder, v1::UploadRequest piece,
                                   DataStore::NextPiece next) {
  const std::string hash = piece.hash();
  uint64_t left = piece.bytes();
  ASSIGN_OR_RETURN(const Descriptor file, CreateNamelessFile(folder));
  const auto cannot_write = [&] {
    return CannotKeep(SystemError("cannot write in " + folder.string()));
  };
  if (fallocate(file.get(), 0, 0, static_cast<off_t>(left)) != 0 && errno != EOPNOTSUPP)
    return cannot_write();
  do {
    if (piece.content().size() > left)
      return absl::InvalidArgumentError("the upload is longer than it says");
    if (!WriteAll(file.get(), piece.content()).ok()) return cannot_write();
    left -= piece.content().size();
  } while (next(piece));
  if (left > 0) return absl::InvalidArgumentError("the upload is shorter than it says");
  ASSIGN_OR_RETURN(const MappedFile mapped, MappedFile::Map(file));
  if (HashName(mapped.bytes()) != hash)
    return absl::InvalidArgumentError(
        "a data file does not have its hash; has it changed meanwhile?");
  // Workers get this descriptor, and must not change what later jobs read.
  return OpenFile(PathOf(file));
}

std::map<std::string, v1::DataFile> FilesOf(const v1::Plan& plan) {
  std::map<std::string, v1::DataFile> files;
  for (const v1::VariantPlan& variant : plan.variants()) {
    if (!Runnable(variant.outcome())) continue;
    for (const v1::BufferPlan& buffer : variant.buffers()) {
      if (buffer.first().has_file()) files[buffer.first().file().hash()] = buffer.first().file();
      if (buffer.has_expect()) files[buffer.expect().hash()] = buffer.expect();
    }
  }
  return files;
}

}  // namespace

const DataStore::File* DataStore::Use(Shelf& shelf, const std::string& hash, uint64_t bytes) {
  const auto found = std::ranges::find_if(shelf, [&](const File& file) {
    return file.content && file.hash == hash && file.bytes == bytes;
  });
  if (found == shelf.end()) return nullptr;
  found->since_used.Lap();
  shelf.splice(shelf.end(), shelf, found);
  return &*found;
}

absl::Status DataStore::MakeRoom(Shelf& shelf, uint64_t bytes) const {
  if (bytes > policy_.data_bytes) return TooMuch(policy_);
  while (true) {
    uint64_t held = 0;
    for (const File& file : shelf) held += file.bytes;
    if (shelf.size() < limits::kDataFiles && held <= policy_.data_bytes - bytes)
      return absl::OkStatus();
    const auto unused =
        std::ranges::find_if(shelf, [](const File& file) { return file.content.use_count() == 1; });
    if (unused == shelf.end()) return TooMuch(policy_);
    shelf.erase(unused);
  }
}

absl::Status DataStore::Put(const User& user, v1::UploadRequest piece, NextPiece next) {
  if (piece.hash().size() != HashName("").size() || piece.bytes() == 0 || piece.bytes() >> 50 != 0)
    return absl::InvalidArgumentError("an upload starts with its file's hash and size");
  std::unique_lock lock(mutex_);
  Shelf& shelf = shelves_[user.key];
  if (Use(shelf, piece.hash(), piece.bytes()) != nullptr) return absl::OkStatus();
  RETURN_IF_ERROR(MakeRoom(shelf, piece.bytes()));
  const auto file = shelf.insert(shelf.end(), {piece.hash(), piece.bytes(), nullptr, {}});
  lock.unlock();
  absl::StatusOr<Descriptor> content = Receive(policy_.cache_folder, std::move(piece), next);
  lock.lock();
  if (!content.ok()) {
    shelf.erase(file);
    return content.status();
  }
  file->content = std::make_shared<Descriptor>(*std::move(content));
  // The job's other files have had to wait for this one.
  for (File& each : shelf) each.since_used.Lap();
  return absl::OkStatus();
}

absl::StatusOr<DataFiles> DataStore::Get(const User& user, const v1::Plan& plan) {
  DataFiles files;
  absl::Status status;
  double bytes = 0;
  const std::map<std::string, v1::DataFile> wanted = FilesOf(plan);
  const std::scoped_lock lock(mutex_);
  for (const auto& [hash, file] : wanted) {
    bytes += static_cast<double>(file.bytes());
    if (const File* held = Use(shelves_[user.key], hash, file.bytes())) {
      files[hash] = held->content;
    } else {
      status.Update(absl::NotFoundError(Place(file.name(), 0) + " has not been uploaded"));
    }
  }
  if (wanted.size() > limits::kDataFiles || bytes > static_cast<double>(policy_.data_bytes))
    return TooMuch(policy_);
  RETURN_IF_ERROR(status);
  return files;
}

void DataStore::Expire() {
  const double stay_s = std::max(policy_.release_after_s, kShortestStayS);
  const std::scoped_lock lock(mutex_);
  for (auto& [key, shelf] : shelves_) {
    if (std::ranges::any_of(shelf, [](const File& file) { return !file.content; })) continue;
    for (File& file : shelf) {
      if (file.content.use_count() > 1) file.since_used.Lap();
    }
    shelf.remove_if([&](const File& file) { return file.since_used.Seconds() > stay_s; });
  }
  std::erase_if(shelves_, [](const auto& entry) { return entry.second.empty(); });
}

}  // namespace gpucmp
