#pragma once

#include <cstddef>

// What a job may hold. docs/job-file.md states these.
namespace gpucmp::limits {

inline constexpr size_t kJobFileBytes = size_t{64} << 10;
inline constexpr int kJobFileDots = 2000;
inline constexpr size_t kSourceBytes = size_t{4} << 20;
inline constexpr size_t kExpressionLength = 1000;
// Of parentheses in an expression, and of parameters that use each other.
inline constexpr int kExpressionDepth = 64;
inline constexpr int kNameLength = 1000;
inline constexpr int kOptionsLength = 4096;
inline constexpr int kVariants = 32;
inline constexpr int kParams = 256;
inline constexpr int kData = 256;
inline constexpr int kLaunches = 256;
// In one run of a variant, with loops written out.
inline constexpr int kLaunchesInRun = 65536;
inline constexpr int kArgumentsInRun = 1 << 20;
inline constexpr int kFields = 64;
inline constexpr size_t kStructBytes = 4096;
inline constexpr int kSweepPoints = 1024;
inline constexpr size_t kSuiteEntries = 1024;
inline constexpr int kArguments = 256;
inline constexpr int kDefines = 256;
inline constexpr size_t kDataFiles = 256;
inline constexpr int kHeaders = 256;
// A transfer takes as much of the host's memory for each variant.
inline constexpr size_t kProbeBytes = size_t{1} << 30;
inline constexpr size_t kProbesBytes = size_t{2} << 30;  // Of all variants together.

// For a device that others are using.
inline constexpr double kDefaultWaitS = 30;

// Of data files and outputs, which travel in pieces.
inline constexpr size_t kChunkBytes = size_t{1} << 20;
inline constexpr int kRequestBytes = 16 << 20;
// Enough for the most samples of the most variants, with their logs.
inline constexpr int kWorkerMessageBytes = 32 << 20;
// A result holds both of those.
inline constexpr int kResponseBytes = 64 << 20;

}  // namespace gpucmp::limits
