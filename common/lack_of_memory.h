// How a variant says that the device had no room for it.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

inline constexpr const char* kMemoryAdvice =
    "; make the job smaller, or free some of the device's memory";

// The message of a backend's error, with that advice where it applies.
inline std::string WithMemoryAdvice(const absl::Status& error) {
  return absl::StrCat(error.message(), absl::IsResourceExhausted(error) ? kMemoryAdvice : "");
}

inline bool LacksMemory(const v1::VariantResult& variant) {
  return variant.status() == v1::VariantResult::UNAVAILABLE &&
         variant.message().contains(kMemoryAdvice);
}

}  // namespace gpucmp
