#include "client/farm/slurm.h"

#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <ranges>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/farm/interrupt.h"
#include "client/farm/tool.h"
#include "common/environment.h"
#include "common/files.h"
#include "common/host_list.h"
#include "common/spelling.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {
namespace {

using Started = absl::StatusOr<std::unique_ptr<Relay>>;
using Words = std::vector<std::string>;

struct SlurmNode {
  std::string state;
  int gpus = 0;
};
using SlurmNodes = std::map<std::string, SlurmNode>;

bool InJob() { return !Getenv("SLURM_JOB_NODELIST").empty(); }

absl::StatusOr<SlurmNodes> ListNodes(const std::string& partition) {
  ASSIGN_OR_RETURN(const Words lines, LinesOf({"sinfo", "--noheader", "--Node",
                                               "--partition=" + partition, "--format=%N %T %G"}));
  SlurmNodes nodes;
  for (const std::string& line : lines) {
    const Words fields = absl::StrSplit(line, ' ', absl::SkipEmpty());
    if (fields.size() != 3) continue;
    SlurmNode& node = nodes[fields[0]] = {fields[1]};
    // Such as gpu:a100:2(S:0),gpu:t4:1,shard:8.
    re2::StringPiece rest = fields[2];
    for (int count = 0; RE2::FindAndConsume(&rest, R"((?:^|,)gpu(?::[^,(]+)?:(\d+))", &count);)
      node.gpus += count;
  }
  if (!nodes.empty()) return nodes;
  return absl::InvalidArgumentError(
      absl::StrCat("Slurm has no partition ", Quote(partition), " with nodes; sinfo lists them"));
}

// The jobs of one target. Thread-safe.
class Jobs {
 public:
  Jobs(SlurmOptions options, const std::string& partition) : options_(std::move(options)) {
    // Without --unbuffered, binary streams stall.
    srun_ = {"srun", "--unbuffered", "--nodes=1", "--ntasks=1", "--job-name=gpucmp"};
    if (!InJob()) srun_.push_back("--partition=" + partition);
    // A step such as srun --pty bash has taken the job's resources, and would be waited for.
    if (!Getenv("SLURM_STEP_ID").empty()) srun_.emplace_back("--overlap");
  }

  // `own` options yield to the user's.
  Started Start(const std::string& host, const Words& own, int gpus) {
    Words command = srun_;
    // A step has its job's GPUs.
    if (gpus > 0 && !InJob() && !UserChoosesGpus())
      command.push_back(absl::StrCat("--gres=gpu:", gpus));
    command.append_range(own);
    command.append_range(options_.srun);
    // The very same program if the node has it, as on a shared file system.
    command.insert(command.end(),
                   {"/bin/sh", "-c", R"(test -x "$0" && exec "$0" relay; exec gpucmp relay)",
                    DaemonProgram().replace_filename("gpucmp")});
    Started relay = Relay::Start(command, host, "put gpucmp on the path there", [&] {
      const std::scoped_lock lock(mutex_);
      pending_.insert(host);
      options_.show_waiting("waiting for Slurm to grant " +
                            FoldHosts({pending_.begin(), pending_.end()}));
    });
    const std::scoped_lock lock(mutex_);
    pending_.erase(host);
    if (!absl::IsUnavailable(relay.status())) return relay;
    // Slurm's answer is final. A node that lacks what was asked for is merely not chosen.
    const absl::string_view said = relay.status().message();
    return absl::Status(absl::StrContains(said, "node configuration is not available")
                            ? absl::StatusCode::kNotFound
                            : absl::StatusCode::kFailedPrecondition,
                        said);
  }

  // On a node that no other place has had, or on this place's own again. Places queue one at a
  // time, since each must know what the others have got.
  Started StartAnywhere(int place, const std::string& host, int gpus) {
    std::unique_lock turn(choosing_);
    if (Abandoned()) return absl::CancelledError("interrupted");
    if (chosen_.contains(place)) {
      const std::string node = chosen_[place];
      turn.unlock();
      return Start(node, {"--nodelist=" + node}, gpus);
    }
    Words own;
    if (!chosen_.empty())
      own.push_back("--exclude=" +
                    absl::StrJoin(Words(std::from_range, chosen_ | std::views::values), ","));
    Started relay = Start(host, own, gpus);
    if (relay.ok()) chosen_[place] = (*relay)->node();
    // Too few nodes are a failure.
    return absl::IsNotFound(relay.status())
               ? absl::FailedPreconditionError(relay.status().message())
               : std::move(relay);
  }

 private:
  bool UserChoosesGpus() const {
    return std::ranges::any_of(options_.srun, [](const std::string& option) {
      return RE2::PartialMatch(option, "^(--gres=.*gpu|--gpus|-G)");
    });
  }

  const SlurmOptions options_;
  Words srun_;
  std::mutex mutex_;
  std::set<std::string> pending_;
  std::mutex choosing_;
  std::map<int, std::string> chosen_;
};

Route JobRoute(std::string name, std::string host) {
  Route route;
  route.name = std::move(name);
  route.host = std::move(host);
  route.queued = true;
  return route;
}

absl::StatusOr<Words> ChooseNodes(const SlurmNodes& nodes, const std::string& list) {
  if (!list.empty()) return ExpandHosts(list);
  if (InJob()) return ExpandHosts(Getenv("SLURM_JOB_NODELIST"));
  Words with_gpus;
  for (const auto& [name, node] : nodes) {
    if (node.gpus > 0) with_gpus.push_back(name);
  }
  return with_gpus.empty() ? Keys(nodes) : with_gpus;
}

}  // namespace

absl::StatusOr<std::vector<Route>> SlurmRoutes(const std::string& target,
                                               const SlurmOptions& options) {
  std::string partition;
  std::string list;
  if (!RE2::FullMatch(target, R"(slurm://(\w[\w.-]*)(?:/([^/]*))?)", &partition, &list))
    return absl::InvalidArgumentError(Quote(target) + " is not slurm://PARTITION[/NODES]");
  if (options.nodes > 0 && !list.empty())
    return absl::InvalidArgumentError("--nodes lets Slurm choose, so " + target +
                                      " cannot name any");
  ASSIGN_OR_RETURN(const SlurmNodes nodes, ListNodes(partition));
  ASSIGN_OR_RETURN(const Words names, ChooseNodes(nodes, list));
  for (const std::string& name : names) {
    if (nodes.contains(name)) continue;
    return absl::InvalidArgumentError(absl::StrCat("the partition ", partition, " has no node ",
                                                   Quote(name), "; it has ",
                                                   FoldHosts(Keys(nodes))));
  }
  if (options.nodes > std::ssize(names)) {
    return absl::InvalidArgumentError(
        absl::StrCat("--nodes asks for more than ", target, " has: ", FoldHosts(names)));
  }
  const auto jobs = std::make_shared<Jobs>(options, partition);
  std::vector<Route> routes;
  for (int place = 1; place <= options.nodes; ++place) {
    const std::string host = absl::StrCat("node ", place, " of ", options.nodes);
    routes.emplace_back(JobRoute(absl::StrCat(target, " (", host, ")"), host)).start_relay =
        [jobs, place, host, gpus = std::min(nodes.at(names[0]).gpus, 1)] {
          return jobs->StartAnywhere(place, host, gpus);
        };
  }
  if (options.nodes > 0) return routes;
  for (const std::string& name : names) {
    routes.emplace_back(JobRoute(absl::StrCat("slurm://", partition, "/", name), name))
        .start_relay = [jobs, name, node = nodes.at(name)]() -> Started {
      // Its job would be pending until somebody mends the node. A star marks one that is silent.
      if (!InJob() && RE2::PartialMatch(node.state, R"(^(down|drain|fail|inval|future)|\*$)"))
        return absl::FailedPreconditionError("Slurm has it as " + node.state);
      return jobs->Start(name, {"--nodelist=" + name}, node.gpus);
    };
  }
  return routes;
}

std::optional<Route> RouteIntoAllocation(const SlurmOptions& options) {
  if (!InJob() || !Getenv("SLURMD_NODENAME").empty()) return std::nullopt;
  const std::string job = "job " + Getenv("SLURM_JOB_ID");
  Route route = JobRoute("Slurm's " + job, job);
  route.start_relay = [jobs = std::make_shared<Jobs>(options, ""), job] {
    return jobs->Start(job, {}, 0);
  };
  return route;
}

pid_t SlurmTask() {
  if (Getenv("SLURM_JOB_ID").empty()) return 0;
  for (pid_t pid = getpid(), child = 0; pid > 0;) {
    const std::string status =
        ReadFile(absl::StrCat("/proc/", pid, "/status"), 1 << 16).value_or("");
    if (status.starts_with("Name:\tslurmstepd")) return child;
    child = pid;
    if (!RE2::PartialMatch(status, R"(\nPPid:\s*(\d+))", &pid)) break;
  }
  return 0;
}

}  // namespace gpucmp
