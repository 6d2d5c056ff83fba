// NumPy's .npy format.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

struct Array {
  absl::string_view values;
  std::string type;    // The scalar type's name in a job; empty for records.
  std::string record;  // As in DataFile; empty for scalars.
};

bool IsNpy(absl::string_view file);

// The array within the bytes of a file. An error's message follows the file's name.
absl::StatusOr<Array> ParseNpy(absl::string_view file);

// What precedes the values of the buffer that `chunk` is a part of. A vector type gives two
// dimensions, and a struct a record without fields.
std::string NpyHeader(const v1::OutputChunk& chunk);

}  // namespace gpucmp
