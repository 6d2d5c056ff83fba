// Hashes that are the same in every process and every version.
#pragma once

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

namespace gpucmp {

uint64_t Hash64(absl::string_view bytes);

// 128 bits as 32 hexadecimal digits, fit for a file's name.
std::string HashName(absl::string_view bytes);

}  // namespace gpucmp
