// Hashes that are the same in every process and every version.
#pragma once

#include <google/protobuf/message_lite.h>

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

namespace gpucmp {

uint64_t Hash64(absl::string_view bytes);

// SplitMix64's output number `index` of the stream `seed`.
constexpr uint64_t SplitMix(uint64_t seed, uint64_t index) {
  uint64_t z = seed + (index + 1) * 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

// 128 bits as 32 hexadecimal digits, fit for a file's name.
std::string HashName(absl::string_view bytes);

// The same for a message, whatever the order of its maps.
std::string HashName(const google::protobuf::MessageLite& message);

}  // namespace gpucmp
