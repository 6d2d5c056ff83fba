// Patterns for compiler flags of either API, spelt as the planner leaves them.
#pragma once

#include <string>
#include <vector>

#include "google/protobuf/repeated_ptr_field.h"

namespace gpucmp::flags {

inline constexpr const char* kOptimizationOff =
    "-G|-Xptxas=(-O|--?opt-level=)[01]|--?(Ofast-compile|Ofc)=(min|mid|max)|-cl-opt-disable|"
    "-cl-nv-opt-level=[01]";
inline constexpr const char* kRegisterLimit = "(-Xptxas=-?|-cl-nv)?-maxrregcount=.*";
inline constexpr const char* kFastMath =
    "--?use_fast_math|-cl-(fast-relaxed-math|unsafe-math-optimizations)";
inline constexpr const char* kApproximate = "--?prec-(div|sqrt)=false";

// Those of `all` that are of a kind.
std::vector<std::string> Matching(const google::protobuf::RepeatedPtrField<std::string>& all,
                                  const std::string& kind);

}  // namespace gpucmp::flags
