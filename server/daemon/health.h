#pragma once

#include <map>
#include <string>

#include "gpucmp/v1/service.pb.h"

namespace gpucmp {

// Whether each name of gRPC's health service is serving. The empty name is the daemon: not with a
// device in quarantine. "gpucmp.v1.BenchmarkService" is, unless all devices refuse work, and a
// device's UUID unless that one does.
std::map<std::string, bool> Health(const v1::GetStatusResponse& status);

}  // namespace gpucmp
