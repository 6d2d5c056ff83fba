#include "client/farm/targets.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "client/farm/groups.h"
#include "client/farm/kubernetes.h"
#include "client/farm/tls.h"
#include "common/host_list.h"
#include "common/list_file.h"
#include "common/spelling.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {
namespace {

constexpr const char* kDefaultPort = "7451";
constexpr size_t kHostsFileBytes = size_t{4} << 20;

// Nothing in a name can be taken for one of ssh's options.
absl::StatusOr<Route> BySsh(const std::string& place, const std::string& program) {
  static const RE2& form = *new RE2(R"((?:(\w[\w.@-]*)@)?(\w[\w.-]*|\[[\w:.%]+\])(?::(\d{1,5}))?)");
  std::string user;
  std::string port;
  Route route;
  route.name = absl::StrCat("ssh://", place, program);
  if (!RE2::FullMatch(place, form, &user, &route.host, &port))
    return absl::InvalidArgumentError(Quote(route.name) +
                                      " is not ssh://[USER@]HOST[:PORT][/PATH]");
  if (route.host.starts_with('[')) route.host = route.host.substr(1, route.host.size() - 2);
  // A terminal would change the bytes.
  std::vector<std::string> command = {"ssh", "-T"};
  if (!user.empty()) command.insert(command.end(), {"-l", user});
  if (!port.empty()) command.insert(command.end(), {"-p", port});
  const std::string remote = program.empty()              ? "gpucmp"
                             : program.starts_with("/~/") ? "~/" + QuoteForShell(program.substr(3))
                                                          : QuoteForShell(program);
  command.insert(command.end(), {"--", route.host, remote + " relay"});
  route.start_relay = [command, host = route.host] {
    return Relay::Start(command, host,
                        "put gpucmp on the path there, or write its path after the host");
  };
  return route;
}

class Resolver {
 public:
  Resolver(const Targets& targets, std::vector<Group> groups)
      : targets_(targets), groups_(std::move(groups)) {}

  absl::StatusOr<std::vector<Route>> Resolve() && {
    for (const std::string& target : targets_.on) RETURN_IF_ERROR(AddEntry(target));
    for (const std::string& label : targets_.labels) RETURN_IF_ERROR(KeepLabelled(label));
    if (routes_.empty()) return absl::InvalidArgumentError("--on and --label leave no host");
    return std::move(routes_);
  }

 private:
  absl::Status AddEntry(const std::string& entry) {
    if (!entry.starts_with('@')) return AddNamed(entry);
    ASSIGN_OR_RETURN(const std::string text, ReadListFile(entry.substr(1), kHostsFileBytes));
    for (const std::string& line : EntriesOf(text)) {
      if (const absl::Status status = AddNamed(line); !status.ok())
        return {status.code(), absl::StrCat(entry.substr(1), ": ", status.message())};
    }
    return absl::OkStatus();
  }

  absl::Status AddNamed(const std::string& name) {
    bool found = false;
    for (const Group& group : groups_) {
      if (!std::ranges::contains(group.labels, name)) continue;
      found = true;
      for (const std::string& target : group.on) RETURN_IF_ERROR(Add(target, group.tls));
    }
    return found ? absl::OkStatus() : Add(name, {});
  }

  absl::Status Add(const std::string& target, const TlsFiles& tls) {
    ASSIGN_OR_RETURN(std::vector<Route> routes, Expand(target));
    for (Route& route : routes) {
      if (!names_.insert(route.name).second) continue;
      if (names_.size() > kMostHosts) return TooManyHosts();
      if (route.address && !route.address->is_unix()) {
        ASSIGN_OR_RETURN(route.credentials, CredentialsFor(tls));
      }
      routes_.push_back(std::move(route));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<Route>> Expand(const std::string& target) const {
    if (target.starts_with("slurm://")) return SlurmRoutes(target, targets_.slurm);
    if (target.starts_with("k8s://")) return KubernetesRoutes(target);
    std::string list = target;
    std::string program;
    const bool ssh = RE2::FullMatch(target, "ssh://([^/]+)(/.+)?/?", &list, &program);
    const bool plain = !ssh && (target.starts_with("unix:") || target.contains("://"));
    ASSIGN_OR_RETURN(const std::vector<std::string> places,
                     plain ? std::vector{target} : ExpandHosts(list));
    std::vector<Route> routes;
    for (const std::string& place : places) {
      Route& route = routes.emplace_back();
      if (ssh) {
        ASSIGN_OR_RETURN(route, BySsh(place, program));
        continue;
      }
      const bool portless = !plain && (!place.contains(':') || place.ends_with(']'));
      route.name = portless ? absl::StrCat(place, ":", kDefaultPort) : place;
      ASSIGN_OR_RETURN(route.address, ParseAddress(route.name));
      route.host = route.address->is_unix() ? route.address->path : route.name;
    }
    return routes;
  }

  // The command line's files win over a group's.
  absl::StatusOr<std::shared_ptr<const Credentials>> CredentialsFor(TlsFiles files) {
    if (!targets_.tls.certificate.empty()) files = targets_.tls;
    if (!targets_.tls.key.empty()) files.key = targets_.tls.key;
    if (!targets_.tls.authority.empty()) files.authority = targets_.tls.authority;
    auto& known = credentials_[{files.certificate, files.key, files.authority}];
    if (known == nullptr) {
      ASSIGN_OR_RETURN(Credentials loaded, LoadUserCredentials(files));
      known = std::make_shared<Credentials>(std::move(loaded));
    }
    return known;
  }

  absl::Status KeepLabelled(const std::string& label) {
    std::set<std::string> names;
    std::vector<std::string> known;
    for (const Group& group : groups_) {
      known.append_range(group.labels);
      if (!std::ranges::contains(group.labels, label)) continue;
      for (const std::string& target : group.on) {
        ASSIGN_OR_RETURN(const std::vector<Route> routes, Expand(target));
        for (const Route& route : routes) names.insert(route.name);
      }
    }
    if (!std::ranges::contains(known, label)) {
      return absl::InvalidArgumentError(absl::StrCat("no group in ", GroupsFile().string(),
                                                     " has the label ", Quote(label),
                                                     Suggest(label, known)));
    }
    std::erase_if(routes_, [&](const Route& route) { return !names.contains(route.name); });
    return absl::OkStatus();
  }

  const Targets& targets_;
  const std::vector<Group> groups_;
  std::vector<Route> routes_;
  std::set<std::string> names_;
  std::map<std::vector<std::string>, std::shared_ptr<const Credentials>> credentials_;
};

}  // namespace

absl::StatusOr<std::vector<Route>> ResolveTargets(const Targets& targets) {
  std::vector<Route> routes(1);
  if (!targets.on.empty()) {
    ASSIGN_OR_RETURN(std::vector<Group> groups, LoadGroups());
    ASSIGN_OR_RETURN(routes, Resolver(targets, std::move(groups)).Resolve());
  } else if (!targets.labels.empty()) {
    return absl::InvalidArgumentError("--label chooses among the hosts of --on");
  } else if (OutsideOwnAllocation() && targets.slurm.nodes == 0) {
    ASSIGN_OR_RETURN(routes[0], RouteIntoAllocation(targets.slurm));
  } else {
    routes[0].name = "your private daemon";
  }
  const bool for_slurm = targets.slurm.nodes > 0 || !targets.slurm.ForSrun().empty();
  if (for_slurm && std::ranges::none_of(routes, &Route::queued))
    return absl::InvalidArgumentError("Slurm's options need --on slurm://PARTITION");
  return routes;
}

}  // namespace gpucmp
