#pragma once

#include <string>
#include <vector>

#include "client/farm/route.h"

namespace gpucmp {

// The pods of the DaemonSet that k8s://NAMESPACE[/NODES] names, as kubectl lists them now.
absl::StatusOr<std::vector<Route>> KubernetesRoutes(const std::string& target);

}  // namespace gpucmp
