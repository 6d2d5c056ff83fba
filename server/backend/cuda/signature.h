// Kernels' names and signatures, from what CUDA's compilers make. The name of an extern "C" kernel
// carries no types, so the compiler is asked to mangle them into the name of a template instead.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// Declarations to put after the source.
absl::string_view SignatureProbe();

// The expression for the address of a kernel, whose name may end in its parameters' types.
std::string KernelExpression(const std::string& name);

// The expression whose mangled name holds the signature of the kernel at `address`.
std::string SignatureExpression(const std::string& address);

// The parameters in such a mangled name.
std::vector<v1::Parameter> ParseSignature(const std::string& mangled);

// A kernel, with the name that a job would give it, from its symbol and its parameters' sizes.
v1::KernelInfo DescribeEntry(const std::string& symbol, const std::vector<uint32_t>& sizes);

// The kernels that `ptx` defines.
std::vector<v1::KernelInfo> EntriesOf(const std::string& ptx);

// The symbols of the source's own __device__ variables in `ptx`, and of its __constant__ ones too.
std::vector<std::string> VariablesOf(const std::string& ptx, bool constants);

// Such as "ns::k<float>", without parameters or a result.
std::string NameOfSymbol(const std::string& symbol);

// Whether `wanted` is `name`, or is so without its namespaces or its template arguments.
bool Names(const std::string& wanted, const std::string& name);

}  // namespace gpucmp
