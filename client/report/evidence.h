#pragma once

#include "client/report/table.h"
#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// The variants' evidence side by side, and what is missing from it.
Table EvidenceTable(const v1::Result& result);

}  // namespace gpucmp
