#include "client/farm/slurm.h"

#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>
#include <ranges>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/farm/interrupt.h"
#include "client/farm/slurm_nodes.h"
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

bool InJob() { return !Getenv("SLURM_JOB_NODELIST").empty(); }

// The jobs of one target. Thread-safe.
class Jobs {
 public:
  Jobs(const SlurmOptions& options, const std::string& partition)
      : show_waiting_(options.show_waiting) {
    // srun would take these up, and start several tasks, hide GPUs or change its streams.
    for (const char* name : {"GPUS", "GPUS_PER_NODE", "GPUS_PER_SOCKET", "GPUS_PER_TASK",
                             "GPU_BIND", "GRES", "NTASKS_PER_GPU", "NTASKS_PER_NODE", "TRES_BIND",
                             "TRES_PER_TASK", "LABELIO", "STDINMODE", "STDOUTMODE", "STDERRMODE"})
      unsetenv(absl::StrCat("SLURM_", name).c_str());
    // Without --unbuffered, binary streams stall. Without --overlap, a step would wait for its
    // job's others, such as the very shell that has started it.
    srun_ = {"srun",       "--unbuffered",      "--nodes=1",
             "--ntasks=1", "--job-name=gpucmp", InJob() ? "--overlap" : "--partition=" + partition};
    // Of two such options srun would heed only the last.
    for (const std::string& option : options.ForSrun()) {
      std::string value;
      if (RE2::FullMatch(option, "--gres=(.*)", &value)) {
        gres_ = value;
      } else if (RE2::FullMatch(option, "(?:--exclude=|-x)(.+)", &value)) {
        excluded_.push_back(value);
      } else {
        srun_.push_back(option);
        user_chooses_gpus_ |= option.starts_with("--gpus") || option.starts_with("-G");
      }
    }
    user_chooses_gpus_ |= gres_ == "none" || gres_.contains("gpu");
  }

  // How many a job gets that would take `gpus` by default; 0 if that is not known.
  int GpusFor(int gpus) const { return user_chooses_gpus_ ? GpusIn(gres_) : gpus; }

  Started Start(const std::string& host, const Words& own, int gpus) {
    Words command = srun_;
    command.append_range(own);
    Words gres = absl::StrSplit(gres_, ',', absl::SkipEmpty());
    // Only as --gpus can a step have its node's part of a job that asked with --gpus.
    if (gpus > 0 && !user_chooses_gpus_)
      (InJob() ? command : gres).push_back(absl::StrCat(InJob() ? "--gpus=" : "gpu:", gpus));
    if (!gres.empty()) command.push_back("--gres=" + absl::StrJoin(gres, ","));
    // The very same program if the node has it, as on a shared file system.
    command.insert(command.end(),
                   {"/bin/sh", "-c", R"(test -x "$0" && exec "$0" relay; exec gpucmp relay)",
                    DaemonProgram().replace_filename("gpucmp")});
    Started relay = Relay::Start(command, host, "put gpucmp on the path there", [&] {
      const std::scoped_lock lock(mutex_);
      pending_.insert(host);
      show_waiting_("waiting for Slurm to grant " + FoldHosts({pending_.begin(), pending_.end()}));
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
    Words taken = excluded_;
    taken.append_range(chosen_ | std::views::values);
    Started relay = Start(
        host, taken.empty() ? Words() : Words{"--exclude=" + absl::StrJoin(taken, ",")}, gpus);
    if (relay.ok() && std::ranges::contains(taken, (*relay)->node()))
      return absl::FailedPreconditionError("Slurm has granted " + (*relay)->node() + " again");
    if (relay.ok()) chosen_[place] = (*relay)->node();
    // Too few nodes are a failure.
    return absl::IsNotFound(relay.status())
               ? absl::FailedPreconditionError(relay.status().message())
               : std::move(relay);
  }

  absl::StatusOr<Words> Excluded() const {
    return excluded_.empty() ? Words() : ExpandHosts(absl::StrJoin(excluded_, ","));
  }

 private:
  const std::function<void(absl::string_view)> show_waiting_;
  Words srun_;
  std::string gres_;
  Words excluded_;
  bool user_chooses_gpus_ = false;
  std::mutex mutex_;
  std::set<std::string> pending_;
  std::mutex choosing_;
  std::map<int, std::string> chosen_;
};

using SharedJobs = std::shared_ptr<Jobs>;

Route JobRoute(std::string name, std::string host, int gpus) {
  Route route;
  route.name = std::move(name);
  route.host = std::move(host);
  route.queued = true;
  route.gpus = gpus;
  return route;
}

Route ToNode(const SharedJobs& jobs, const std::string& partition, const std::string& name,
             const SlurmNode& node) {
  Route route =
      JobRoute(absl::StrCat("slurm://", partition, "/", name), name, jobs->GpusFor(node.gpus));
  route.start_relay = [jobs, name, node]() -> Started {
    if (!node.out_of_service.empty()) return absl::FailedPreconditionError(node.out_of_service);
    return jobs->Start(name, {"--nodelist=" + name}, node.gpus);
  };
  return route;
}

Words NodesWorthUsing(const SlurmNodes& nodes) {
  Words with_gpus;
  for (const auto& [name, node] : nodes) {
    if (node.gpus > 0) with_gpus.push_back(name);
  }
  return with_gpus.empty() ? Keys(nodes) : with_gpus;
}

}  // namespace

Words SlurmOptions::ForSrun() const {
  Words words;
  for (const auto& [name, value] : {std::pair{"gres", gres},
                                    {"constraint", constraint},
                                    {"account", account},
                                    {"time", time}}) {
    if (!value.empty()) words.push_back(absl::StrCat("--", name, "=", value));
  }
  words.append_range(others);
  return words;
}

absl::StatusOr<std::vector<Route>> SlurmRoutes(const std::string& target,
                                               const SlurmOptions& options) {
  std::string partition;
  std::string list;
  if (!RE2::FullMatch(target, R"(slurm://(\w[\w.-]*)(?:/([^/]*))?)", &partition, &list))
    return absl::InvalidArgumentError(Quote(target) + " is not slurm://PARTITION[/NODES]");
  if (options.nodes > 0 && !list.empty())
    return absl::InvalidArgumentError("--nodes lets Slurm choose, so " + target +
                                      " cannot name any");
  const auto jobs = std::make_shared<Jobs>(options, partition);
  ASSIGN_OR_RETURN(const SlurmNodes nodes,
                   InJob() ? NodesOfJob(Getenv("SLURM_JOB_ID")) : NodesOfPartition(partition));
  ASSIGN_OR_RETURN(Words names, list.empty() ? NodesWorthUsing(nodes) : ExpandHosts(list));
  ASSIGN_OR_RETURN(const Words excluded, jobs->Excluded());
  std::erase_if(names,
                [&](const std::string& name) { return std::ranges::contains(excluded, name); });
  std::vector<Route> routes;
  for (const std::string& name : names) {
    if (!nodes.contains(name)) {
      return absl::InvalidArgumentError(absl::StrCat(InJob() ? "this job" : partition,
                                                     " has no node ", Quote(name), "; it has ",
                                                     FoldHosts(Keys(nodes))));
    }
    routes.push_back(ToNode(jobs, partition, name, nodes.at(name)));
  }
  if (options.nodes == 0) return routes;

  std::erase_if(names,
                [&](const std::string& name) { return !nodes.at(name).out_of_service.empty(); });
  if (options.nodes > std::ssize(names)) {
    return absl::InvalidArgumentError(absl::StrCat("--nodes asks for more than the ", names.size(),
                                                   " of ", target, " that are in service"));
  }
  routes.clear();
  const int gpus = std::min(nodes.at(names[0]).gpus, 1);
  for (int place = 1; place <= options.nodes; ++place) {
    const std::string host = absl::StrCat("node ", place, " of ", options.nodes);
    routes.push_back(JobRoute(absl::StrCat(target, " (", host, ")"), host, jobs->GpusFor(gpus)));
    routes.back().start_relay = [=] { return jobs->StartAnywhere(place, host, gpus); };
  }
  return routes;
}

bool OutsideOwnAllocation() { return InJob() && Getenv("SLURMD_NODENAME").empty(); }

absl::StatusOr<Route> RouteIntoAllocation(const SlurmOptions& options) {
  ASSIGN_OR_RETURN(const SlurmNodes nodes, NodesOfJob(Getenv("SLURM_JOB_ID")));
  const std::string name = NodesWorthUsing(nodes)[0];
  return ToNode(std::make_shared<Jobs>(options, ""), Getenv("SLURM_JOB_PARTITION"), name,
                nodes.at(name));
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
