#pragma once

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

// What limits a measured variant, by its counters or else by the job's [work].
v1::Evidence::Bound BoundOf(const v1::VariantResult& variant, const v1::Device& device);

}  // namespace gpucmp
