#pragma once

#include <string>
#include <vector>

#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// Each function gives, for each of `second`, the index of its counterpart in `first`, or kAlone.
inline constexpr int kAlone = -1;

// Parameters that can be given the same data: by their names first, then by their order.
std::vector<int> PairParameters(const v1::KernelInfo& first, const v1::KernelInfo& second);

// By their names, then by their parameters.
std::vector<int> PairKernels(const std::vector<v1::KernelInfo>& first,
                             const std::vector<v1::KernelInfo>& second);

// Whether the two are the same but for case, underscores, and marks such as d_ or _kernel.
bool Alike(const std::string& one, const std::string& other);

// Whether the same data can be passed as both.
bool Compatible(const v1::Parameter& one, const v1::Parameter& other);

}  // namespace gpucmp
