// Finds and changes text in a variant's device code. It goes by patterns, not by a parser, so a
// change is only ever an experiment, whose build and outputs are checked.
#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "gpucmp/v1/worker.pb.h"

namespace gpucmp {

// Of the source and its headers, never in comments or strings.
enum class Part {
  kBodies,      // Of the launched kernels and of device functions, and the macros that they use.
  kSignatures,  // Of the launched kernels.
  kAll,
};

struct Match {
  std::string text;         // What the pattern's only group holds.
  std::string place;        // Such as "k.cu:4".
  bool inner_loop = false;  // The text ends in the "for" of a loop that holds no other.
};

std::vector<Match> Find(const v1::VariantPlan& plan, Part part, const std::string& pattern);

// Replaces the text of each match, and keeps all line numbers. Returns the matches that changed.
std::vector<Match> Replace(v1::VariantPlan& plan, Part part, const std::string& pattern,
                           absl::FunctionRef<std::string(const Match&)> with);

// Such as "k.cu:4, 9, 12 and 3 more lines".
std::string Places(const std::vector<Match>& matches);

// Patterns that both experiments and suspects use.
inline constexpr const char* kDoubleLiteral =
    R"([^\w.]((?:\d+\.\d*|\.\d+)(?:[eE][+-]?\d+)?|\d+[eE][+-]?\d+|M_PI)[^\w.])";
inline constexpr const char* kWideInteger =
    R"(\b((?:(?:un)?signed\s+)?long(?:\s+long)?(?:\s+int)?|ulong|(?:std::)?(?:size_t|ptrdiff_t|u?int64_t))\b)";
inline constexpr const char* kLoop =
    R"(((?:#[ \t]*pragma[ \t]+(?:no)?unroll[^\n]*\s*)?\bfor)\s*\()";

}  // namespace gpucmp
