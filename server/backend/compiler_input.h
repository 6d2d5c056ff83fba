#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "gpucmp/v1/worker.pb.h"

namespace gpucmp {

// The text to compile: the defines, then the source under its own name and line numbers. Defines
// stand in the text because OpenCL's option string cannot carry a value with spaces everywhere.
std::string CompilerInput(const v1::ProgramSource& source);

// NVIDIA's OpenCL compiler ignores #line, and names places in CompilerInput() as "<kernel>:7".
// This gives them the source's name and line.
std::string WithSourceLines(const std::string& log, const v1::ProgramSource& source);

// Makes places in the log of CUDA's compilers read "k.cu:4:", as editors know them, not "k.cu(4):".
std::string WithColonLines(std::string log);

// Whether the build may read files beside its own headers and the toolkit's. No hash covers those.
bool ReadsOtherFiles(const v1::ProgramSource& source);

// Whether a build's log warns that `macro` got a second, different definition.
bool Redefines(const std::string& log, const std::string& macro);

// A compiler's log, fit for a message.
std::string TidyLog(absl::string_view log);

// The NotFound error of Backend::Build(). `what` is "kernel" or "variable".
absl::Status Missing(const v1::ProgramSource& source, const char* what, const std::string& name,
                     const std::vector<std::string>& present);

}  // namespace gpucmp
