#include "common/job/type.h"

#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace gpucmp {
namespace {

struct Scalar {
  Type type;
  const char* spellings;  // OpenCL's first.
};

constexpr std::array<Scalar, 11> kScalars = {{
    {{Type::kSigned, 1}, "char,signed char,int8_t"},
    {{Type::kUnsigned, 1}, "uchar,unsigned char,uint8_t"},
    {{Type::kSigned, 2}, "short,short int,int16_t"},
    {{Type::kUnsigned, 2}, "ushort,unsigned short,unsigned short int,uint16_t"},
    {{Type::kSigned, 4}, "int,signed int,int32_t"},
    {{Type::kUnsigned, 4}, "uint,unsigned,unsigned int,uint32_t"},
    {{Type::kSigned, 8}, "long,long int,long long,long long int,longlong,int64_t,ptrdiff_t"},
    {{Type::kUnsigned, 8},
     "ulong,unsigned long,unsigned long int,unsigned long long,unsigned long long int,ulonglong,"
     "uint64_t,size_t"},
    {{Type::kFloat, 2}, "half,__half"},
    {{Type::kFloat, 4}, "float"},
    {{Type::kFloat, 8}, "double"},
}};

std::optional<Type> ParseScalar(absl::string_view name) {
  static const auto* const types = [] {
    auto* all = new std::map<absl::string_view, Type>;
    for (const Scalar& scalar : kScalars) {
      for (const absl::string_view spelling : absl::StrSplit(scalar.spellings, ','))
        all->emplace(spelling, scalar.type);
    }
    return all;
  }();
  const auto found = types->find(name);
  return found == types->end() ? std::nullopt : std::optional(found->second);
}

uint64_t EncodeHalf(double value) {
  // Subnormal values share the smallest normal exponent, and a mantissa that rounds up carries
  // into the exponent by itself.
  const int exponent = value == 0 ? -14 : std::max(std::ilogb(value), -14);
  const auto mantissa = std::llrint(std::ldexp(std::abs(value), 10 - exponent));
  return (std::signbit(value) ? 0x8000 : 0) | (((exponent + 14) << 10) + mantissa);
}

double DecodeHalf(uint64_t bits) {
  const auto exponent = static_cast<int>(bits >> 10 & 31);
  const auto mantissa = static_cast<double>(bits & 1023);
  const double special = mantissa == 0 ? HUGE_VAL : std::numeric_limits<double>::quiet_NaN();
  const double size = exponent == 31  ? special
                      : exponent == 0 ? std::ldexp(mantissa, -24)
                                      : std::ldexp(mantissa + 1024, exponent - 25);
  return (bits & 0x8000) != 0 ? -size : size;
}

absl::StatusOr<uint64_t> EncodeFloat(int width, double value) {
  if (width == 8) return std::bit_cast<uint64_t>(value);
  // From these sizes on, a value rounds to infinity.
  if (std::abs(value) >= (width == 4 ? 0x1.ffffffp127 : 65520)) {
    return absl::InvalidArgumentError("too large for the type");
  }
  return width == 4 ? std::bit_cast<uint32_t>(static_cast<float>(value)) : EncodeHalf(value);
}

}  // namespace

std::optional<Type> ParseType(absl::string_view name) {
  const std::string spaced = absl::StrJoin(absl::StrSplit(name, ' ', absl::SkipEmpty()), " ");
  name = absl::StripPrefix(absl::StripPrefix(spaced, "std::"), "cl_");
  if (const std::optional<Type> scalar = ParseScalar(name)) return scalar;
  for (const int lanes : {2, 3, 4, 8, 16}) {
    if (absl::string_view stem = name; absl::ConsumeSuffix(&stem, absl::StrCat(lanes))) {
      if (const std::optional<Type> lane = ParseScalar(stem)) {
        return Type{lane->kind, lane->width, lanes};
      }
    }
  }
  return std::nullopt;
}

std::string SpellLanes(Type type, size_t values) {
  std::string text(values * type.width, '-');
  for (size_t at = 0; at < text.size(); at += type.width)
    text[at] = type.kind == Type::kFloat ? 'f' : 'i';
  return text;
}

std::string RandomFill(absl::string_view name) {
  return ParseType(name).value().kind == Type::kFloat ? "random()" : "100 * random()";
}

std::vector<std::string> ScalarTypeNames() {
  std::vector<std::string> names;
  names.reserve(kScalars.size());
  for (const Scalar& scalar : kScalars) {
    names.emplace_back(*absl::StrSplit(scalar.spellings, ',').begin());
  }
  return names;
}

template <std::floating_point Real>
absl::StatusOr<uint64_t> EncodeLane(Type type, Real value) {
  if (type.kind == Type::kFloat) return EncodeFloat(type.width, static_cast<double>(value));
  const std::optional<Real> whole = AsWhole(value);
  if (!whole)
    return absl::InvalidArgumentError("not a whole number; round it with ceil() or floor()");
  const uint64_t top_bit = uint64_t{1} << (8 * type.width - 1);
  const auto half_span = static_cast<Real>(top_bit);
  const Real lowest = type.kind == Type::kSigned ? -half_span : 0;
  if (*whole < lowest || *whole >= lowest + 2 * half_span) {
    return absl::InvalidArgumentError("outside the type's range; use a wider or a signed type");
  }
  const uint64_t bits = type.kind == Type::kSigned
                            ? static_cast<uint64_t>(static_cast<int64_t>(*whole))
                            : static_cast<uint64_t>(*whole);
  return bits & (2 * top_bit - 1);
}
template absl::StatusOr<uint64_t> EncodeLane(Type, double);
template absl::StatusOr<uint64_t> EncodeLane(Type, Number);

Number DecodeLane(Type type, uint64_t bits) {
  if (type.kind == Type::kUnsigned) return bits;
  if (type.kind == Type::kSigned) {
    const int unused = 64 - 8 * type.width;
    return static_cast<int64_t>(bits << unused) >> unused;
  }
  if (type.width == 2) return DecodeHalf(bits);
  return type.width == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                         : std::bit_cast<double>(bits);
}

}  // namespace gpucmp
