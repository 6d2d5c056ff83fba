#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/commands/commands.h"
#include "client/farm/daemon.h"
#include "client/report/run_file.h"
#include "client/report/table.h"
#include "common/job/builtins.h"
#include "common/spelling.h"
#include "common/status_macros.h"

namespace gpucmp {
namespace {

std::string RenderJobs(const v1::ListJobsResponse& response) {
  std::vector<Row> rows = {{"job", "parameters", ""}};
  for (const v1::Job& job : response.jobs())
    rows.push_back({job.name(), absl::StrJoin(Keys(job.params()), " "), job.description()});
  return absl::StrCat(RenderTable(rows, 3),
                      "\n  Suites: ", absl::StrJoin(Keys(BuiltinSuites()), ", "), "\n");
}

}  // namespace

absl::StatusOr<Exit> ListCommand(const Options& options) {
  return OnEachDaemon(options, [&](const Daemon& daemon, bool several) -> absl::StatusOr<Reply> {
    ASSIGN_OR_RETURN(const v1::ListJobsResponse response, daemon.ListJobs());
    return Reply{daemon.route().host,
                 options.json ? ToJson(response) : (several ? "\n" : "") + RenderJobs(response)};
  });
}

}  // namespace gpucmp
