#pragma once

#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// Sets each round's disturbance, and the state of the result's conditions, from the canaries,
// the waits and the telemetry. The variants that are OK must have a block for every round.
void MarkDisturbances(v1::Result& result);

int CleanRounds(const v1::Result& result);

}  // namespace gpucmp
