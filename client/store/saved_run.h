// Reads .run and .json files.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "client/store/run_encoder.h"

namespace gpucmp {

// So many are enough to share among threads, and take little memory.
inline constexpr size_t kResultsAtOnce = 256;

// What a saved run holds beside its results.
struct SavedRun {
  // Among them one that says so, if the command that wrote the file did not come to its end.
  std::vector<v1::Failure> failures;
  std::vector<v1::Sweep> sweeps;
  // The rest is for whoever goes on with a .run file.
  v1::Beginning beginning;
  std::vector<v1::Roster> rosters;
  RunEncoder encoder;
  uint64_t whole_bytes = 0;
};

// Gets each result, whole, with its task and whether it is a repeat. The result is valid during the
// call alone, so that a file of any size is read in little memory.
using OnResult = absl::FunctionRef<void(const v1::Result&, uint32_t task, bool repeat)>;

struct ScanOptions {
  // A file that ends within a piece is no error, and that piece is left out.
  bool drops_cut_tail = false;
  // While this returns false, results may come without their samples, builds and costs, which is
  // faster.
  std::function<bool()> wants_samples = [] { return true; };
};

// InvalidArgument says what is wrong with the file. Results may have been given before that.
absl::StatusOr<SavedRun> ScanRun(const std::string& path, OnResult on_result,
                                 const ScanOptions& options = {});

}  // namespace gpucmp
