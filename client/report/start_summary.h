#pragma once

#include <string>

#include "client/report/table.h"
#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// What --cold has found: the phases of each variant's typical start, and when the faster kernel has
// paid for its own. Empty without starts.
Table StartsTable(const v1::Result& result, const std::string& title);

}  // namespace gpucmp
