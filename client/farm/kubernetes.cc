#include "client/farm/kubernetes.h"

#include <re2/re2.h>

#include <map>

#include "absl/strings/str_cat.h"
#include "client/farm/tool.h"
#include "common/host_list.h"
#include "common/spelling.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {
namespace {

constexpr const char* kSelector = "app.kubernetes.io/name=gpucmpd";

// By node.
absl::StatusOr<std::map<std::string, std::string>> ListPods(const std::string& space) {
  ASSIGN_OR_RETURN(
      const std::vector<std::string> lines,
      LinesOf({"kubectl", "get", "pods", "--namespace", space, "--selector", kSelector,
               "--no-headers", "--output",
               "custom-columns=POD:.metadata.name,NODE:.spec.nodeName,PHASE:.status.phase"}));
  std::map<std::string, std::string> pods;
  for (const std::string& line : lines) {
    std::string pod;
    std::string node;
    std::string phase;
    if (!RE2::FullMatch(line, R"((\w\S*) +(\S+) +(\S+) *)", &pod, &node, &phase)) continue;
    if (node == "<none>") node = pod;
    // One that was evicted can stay listed beside its successor.
    if (phase == "Running" || !pods.contains(node)) pods[node] = pod;
  }
  return pods;
}

}  // namespace

absl::StatusOr<std::vector<Route>> KubernetesRoutes(const std::string& target) {
  std::string space;
  std::string list;
  if (!RE2::FullMatch(target, "k8s://([a-z0-9][a-z0-9-]*)(?:/([^/]*))?", &space, &list))
    return absl::InvalidArgumentError(Quote(target) + " is not k8s://NAMESPACE[/NODES]");
  ASSIGN_OR_RETURN(auto pods, ListPods(space));
  if (pods.empty()) {
    return absl::UnavailableError(absl::StrCat("the namespace ", space,
                                               " has no pod with the label ", kSelector,
                                               "; apply gpucmp's daemonset.yaml there"));
  }
  ASSIGN_OR_RETURN(const std::vector<std::string> nodes,
                   list.empty() ? Keys(pods) : ExpandHosts(list));
  std::vector<Route> routes;
  for (const std::string& node : nodes) {
    Route& route = routes.emplace_back();
    route.name = absl::StrCat("k8s://", space, "/", node);
    route.host = node;
    route.start_relay = [space, node,
                         pod = pods[node]]() -> absl::StatusOr<std::unique_ptr<Relay>> {
      if (pod.empty()) return absl::UnavailableError(node + ": it has no pod of gpucmpd");
      return Relay::Start({"kubectl", "exec", "--stdin", "--namespace", space, "--container",
                           "gpucmpd", pod, "--", "gpucmp", "relay"},
                          node, "see kubectl describe pod");
    };
  }
  return routes;
}

}  // namespace gpucmp
