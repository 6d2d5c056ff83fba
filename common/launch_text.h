// Launches and code in a few words, for causes and for tables.
#pragma once

#include <string>

#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// "32×8", or "the driver's choice".
std::string FormatGroup(const v1::Geometry& geometry);

// Accesses by their width, such as "4 × 8 B, 1 × 4 B"; "none" if there are none.
std::string FormatWidths(const google::protobuf::Map<uint32_t, uint32_t>& accesses);

}  // namespace gpucmp
