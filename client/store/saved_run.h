// Reads .run and .json files.
#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "client/store/run_encoder.h"

namespace gpucmp {

// What a saved run holds beside its results.
struct SavedRun {
  // Among them one that says so, if the command that wrote the file did not come to its end.
  std::vector<v1::Failure> failures;
  std::vector<v1::Sweep> sweeps;
  // The rest is for whoever goes on with a .run file.
  v1::Beginning beginning;
  RunEncoder encoder;
  uint64_t whole_bytes = 0;
};

// Gets each result, whole, with its task and whether it is a repeat. The result is valid during the
// call alone, so that a file of any size is read in little memory.
using OnResult = absl::FunctionRef<void(const v1::Result&, uint32_t task, bool repeat)>;

enum class Tail {
  kWhole,   // A file that ends within a piece is an error.
  kAnyway,  // That piece is left out.
};

// InvalidArgument says what is wrong with the file. Results may have been given before that.
absl::StatusOr<SavedRun> ScanRun(const std::string& path, OnResult on_result,
                                 Tail tail = Tail::kWhole);

// All of it at once.
absl::StatusOr<v1::Run> ReadRun(const std::string& path);

}  // namespace gpucmp
