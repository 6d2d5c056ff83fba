// A kernel's signature, as NVRTC knows it. The name of an extern "C" kernel carries no types, so
// the compiler is asked to mangle them into the name of a variable template instead.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "gpucmp/v1/worker.pb.h"

namespace gpucmp {

// Declarations to put after the source.
absl::string_view SignatureProbe();

// The name expression whose lowered name holds the signature of `kernel`.
std::string SignatureExpression(const std::string& kernel);

// The parameters in such a lowered name.
std::vector<v1::Parameter> ParseSignature(const char* lowered_name);

// Whether `ptx` has __device__ variables of the source's own.
bool HasVariables(const std::string& ptx);

// The names of the kernels in `ptx`, as a job would write them.
std::vector<std::string> KernelNames(const std::string& ptx);

}  // namespace gpucmp
