#pragma once

#include <list>
#include <map>
#include <mutex>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "common/stopwatch.h"
#include "gpucmp/v1/service.pb.h"
#include "server/daemon/device/caller.h"
#include "server/daemon/device/cargo.h"
#include "server/daemon/device/policy.h"

namespace gpucmp {

// The data files that users have uploaded. They have no names on disk, so they end with the daemon.
// No user learns of another's. Thread-safe.
class DataStore {
 public:
  // Replaces a piece of an upload with the next, if there is one.
  using NextPiece = absl::FunctionRef<bool(v1::UploadRequest&)>;

  // `policy` must outlive it.
  explicit DataStore(const Policy& policy) : policy_(policy) {}

  // Reads no more pieces if it has the file. Files that no job holds give way to it.
  absl::Status Put(const User& user, v1::UploadRequest piece, NextPiece next);

  // The files of the plan's runnable variants; NotFound if one has yet to be uploaded.
  absl::StatusOr<DataFiles> Get(const User& user, const v1::Plan& plan);

  // Drops the files that have gone unused for long.
  void Expire();

 private:
  struct File {
    std::string hash;
    uint64_t bytes = 0;
    std::shared_ptr<const Descriptor> content;  // None while it arrives.
    Stopwatch since_used;
  };
  using Shelf = std::list<File>;  // The least recently used first.

  static const File* Use(Shelf& shelf, const std::string& hash, uint64_t bytes);
  absl::Status MakeRoom(Shelf& shelf, uint64_t bytes) const;

  const Policy& policy_;
  std::mutex mutex_;
  std::map<std::string, Shelf> shelves_;  // By users' keys.
};

}  // namespace gpucmp
