#include "client/farm/slurm_nodes.h"

#include <re2/re2.h>

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/farm/tool.h"
#include "common/host_list.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {

using Words = std::vector<std::string>;

int GpusIn(const std::string& gres) {
  int gpus = 0;
  re2::StringPiece rest = gres;
  for (int count = 0; RE2::FindAndConsume(&rest, R"((?:^|,)gpu(?::[^,(]+)?:(\d+)\b)", &count);)
    gpus += count;
  return gpus;
}

absl::StatusOr<SlurmNodes> NodesOfPartition(const std::string& partition) {
  ASSIGN_OR_RETURN(const Words lines,
                   LinesOf({"sinfo", "--noheader", "--Node", "--partition=" + partition,
                            "--format=%N %a %T %G"}));
  SlurmNodes nodes;
  for (const std::string& line : lines) {
    const Words fields = absl::StrSplit(line, ' ', absl::SkipEmpty());
    if (fields.size() != 4) continue;
    SlurmNode& node = nodes[fields[0]];
    node.gpus = GpusIn(fields[3]);
    // A star marks one that is silent.
    if (RE2::PartialMatch(fields[2], R"(^(down|drain|fail|inval|future)|\*$)"))
      node.out_of_service = "Slurm has it as " + fields[2];
    if (fields[1] != "up") node.out_of_service = "Slurm has its partition as " + fields[1];
  }
  if (!nodes.empty()) return nodes;
  return absl::InvalidArgumentError(
      absl::StrCat("Slurm has no partition ", Quote(partition), " with nodes; sinfo lists them"));
}

absl::StatusOr<SlurmNodes> NodesOfJob(const std::string& job) {
  ASSIGN_OR_RETURN(const Words lines, LinesOf({"scontrol", "--details", "show", "job", job}));
  SlurmNodes nodes;
  bool own = false;
  for (const std::string& line : lines) {
    // The other tasks of an array can be listed too.
    if (line.starts_with("JobId=")) own = line.starts_with(absl::StrCat("JobId=", job, " "));
    std::string list;
    std::string gres;
    if (!own || !RE2::PartialMatch(line, R"(^ +Nodes=(\S+) .* GRES=(\S*))", &list, &gres)) continue;
    ASSIGN_OR_RETURN(const Words names, ExpandHosts(list));
    for (const std::string& name : names) nodes[name].gpus = GpusIn(gres);
  }
  if (!nodes.empty()) return nodes;
  return absl::UnavailableError(absl::StrCat("Slurm's job ", job, " has no nodes any more"));
}

}  // namespace gpucmp
