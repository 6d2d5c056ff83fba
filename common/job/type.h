#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/job/number.h"

namespace gpucmp {

// A scalar or vector type that both APIs have.
struct Type {
  enum Kind { kSigned, kUnsigned, kFloat };

  Kind kind;
  int width;  // Bytes in one lane.
  int lanes = 1;

  int size() const { return width * lanes; }
  bool operator==(const Type&) const = default;
};

// Reads OpenCL's name for a type, or a usual C or CUDA spelling of it.
std::optional<Type> ParseType(absl::string_view name);

// Whether a lane's bits mean the same in both, but for the sign.
inline bool SameLanes(Type a, Type b) {
  return a.width == b.width && (a.kind == Type::kFloat) == (b.kind == Type::kFloat);
}

// So many values of the type's lane, as DataFile.record spells them.
std::string SpellLanes(Type type, size_t values);

// A fill for the values that a buffer of the type `name` holds by default.
std::string RandomFill(absl::string_view name);

// OpenCL's names for the scalar types.
std::vector<std::string> ScalarTypeNames();

// The bits of one lane holding `value`, or why it cannot hold it. `Real` is Number, or double,
// which is several times as fast.
template <std::floating_point Real>
absl::StatusOr<uint64_t> EncodeLane(Type type, Real value);

// The value of one lane.
Number DecodeLane(Type type, uint64_t bits);

}  // namespace gpucmp
