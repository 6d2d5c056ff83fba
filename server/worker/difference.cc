#include "server/worker/difference.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "common/in_parts.h"

namespace gpucmp {
namespace {

template <typename Bits>
double ToDouble(Type type, Bits bits) {
  if constexpr (sizeof(Bits) == 8) {
    return std::bit_cast<double>(bits);
  } else if constexpr (sizeof(Bits) == 4) {
    return std::bit_cast<float>(bits);
  } else {
    return static_cast<double>(DecodeLane(type, bits));
  }
}

template <typename Bits>
Difference Scan(Type type, std::span<const std::byte> baseline, std::span<const std::byte> variant,
                double rtol, double atol) {
  Difference difference{.values = baseline.size() / sizeof(Bits)};
  // A double's square can overflow a double.
  std::conditional_t<sizeof(Bits) == 8, long double, double> squares = 0;
  uint64_t finite = 0;
  uint64_t above_atol = 0;
  double needed_atol = 0;
  for (uint64_t i = 0; i < difference.values; ++i) {
    Bits a = 0;
    Bits b = 0;
    std::memcpy(&a, &baseline[i * sizeof a], sizeof a);
    std::memcpy(&b, &variant[i * sizeof b], sizeof b);
    double excess = a == b ? 0 : HUGE_VAL;
    if (type.kind == Type::kFloat) {
      const double x = ToDouble(type, a);
      const double y = ToDouble(type, b);
      if (std::isfinite(x)) {
        squares += static_cast<decltype(squares)>(x) * x;
        ++finite;
        above_atol += std::abs(x) > atol ? 1 : 0;
        if (std::isfinite(y)) excess = std::abs(x - y) - rtol * std::abs(x);
      } else if (std::isnan(x) && std::isnan(y)) {
        excess = 0;
      }
    }
    needed_atol = std::max(needed_atol, excess);
    if (excess > atol && difference.mismatches++ == 0) {
      difference.first = i;
      difference.first_baseline = DecodeLane(type, a);
      difference.first_variant = DecodeLane(type, b);
    }
  }
  difference.squares = squares;
  difference.finite = finite;
  difference.above_atol = above_atol;
  difference.needed_atol = needed_atol;
  return difference;
}

}  // namespace

void Difference::Append(const Difference& next) {
  if (mismatches == 0) {
    first = values + next.first;
    first_baseline = next.first_baseline;
    first_variant = next.first_variant;
  }
  values += next.values;
  mismatches += next.mismatches;
  needed_atol = std::max(needed_atol, next.needed_atol);
  finite += next.finite;
  above_atol += next.above_atol;
  squares += next.squares;
}

double Difference::RootMeanSquare() const {
  return finite == 0 ? 0 : static_cast<double>(std::sqrt(squares / finite));
}

void Sum::Add(Type type, std::span<const std::byte> values) {
  for (size_t offset = 0; offset < values.size(); offset += type.width) {
    uint64_t bits = 0;
    std::memcpy(&bits, &values[offset], type.width);
    const Number value = DecodeLane(type, bits);
    wrapped += bits;
    total += value;
    squares += value * value;
  }
}

Number Sum::Value(Type type) const {
  return type.kind == Type::kFloat
             ? total
             : DecodeLane(type, wrapped & (~uint64_t{0} >> (64 - 8 * type.width)));
}

Difference Compare(Type type, std::span<const std::byte> baseline,
                   std::span<const std::byte> variant, double rtol, double atol) {
  const auto scan = type.width == 1   ? Scan<uint8_t>
                    : type.width == 2 ? Scan<uint16_t>
                    : type.width == 4 ? Scan<uint32_t>
                                      : Scan<uint64_t>;
  const auto part = [&](uint64_t first, uint64_t end) {
    const size_t start = first * type.width;
    const size_t size = (end - first) * type.width;
    return scan(type, baseline.subspan(start, size), variant.subspan(start, size), rtol, atol);
  };
  Difference total;
  for (const Difference& next : InParts(baseline.size() / type.width, 1 << 18, part))
    total.Append(next);
  return total;
}

}  // namespace gpucmp
