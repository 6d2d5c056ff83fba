#pragma once

#include <array>

#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// How long the device's memory takes for the counted bytes at its peak rate; 0 where unknown.
double DramNs(const v1::Counters& counters, const v1::Device& device);

// The warps that a launch starts, and the share of the device's multiprocessors that its groups
// can reach. Both need a group.
double Warps(const v1::Geometry& geometry);
double Reach(const v1::Geometry& geometry, const v1::Device& device);

// Its counters, with the units' times taken over the multiprocessors that it uses.
v1::Counters OnUsedUnits(const v1::VariantResult& variant, const v1::Device& device);

// A unit that can set the pace while the total of instructions stays the same.
struct ArithmeticUnit {
  double (v1::Counters::*busy_ns)() const;
  const char* name;
  const char* instructions;
};

inline constexpr std::array kArithmeticUnits = std::to_array<ArithmeticUnit>({
    {&v1::Counters::integer_ns, "integer", "integer and logic instructions"},
    {&v1::Counters::double_ns, "double-precision", "double-precision instructions"},
    {&v1::Counters::special_ns, "special-function", "conversions and approximations"},
});

// Whether the unit is busy for most of `pace_ns` in `ours`, and clearly longer than in `theirs`.
bool HasMoreToDo(const ArithmeticUnit& unit, const v1::Counters& ours, const v1::Counters& theirs,
                 double pace_ns);

// What limits a measured variant, by its counters or else by the job's [work].
v1::Evidence::Bound BoundOf(const v1::VariantResult& variant, const v1::Device& device);

}  // namespace gpucmp
