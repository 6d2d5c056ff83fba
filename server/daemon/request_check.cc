#include "server/daemon/request_check.h"

#include "absl/strings/str_cat.h"
#include "common/units.h"

namespace gpucmp {

absl::Status CheckRequest(const v1::BenchmarkRequest& request, const User& user,
                          const Policy& policy) {
  if (request.has_job() && !policy.no_sandbox.empty() && !user.owner) {
    return absl::PermissionDeniedError(
        absl::StrCat("this daemon runs only built-in jobs for others than its owner, because its "
                     "workers have no sandbox: ",
                     policy.no_sandbox));
  }
  if (request.has_job() && request.health_check())
    return absl::InvalidArgumentError("a health check takes a built-in job");
  if (!(request.wait_s() >= 0 && request.wait_s() <= 86400))
    return absl::InvalidArgumentError("--wait must be a day at most");
  if (request.settings().max_time_s() >= policy.job_time_s) {
    return absl::InvalidArgumentError(absl::StrCat("--max-time must be less than the ",
                                                   FormatSeconds(policy.job_time_s),
                                                   " that this daemon gives a job (--job-time)"));
  }
  return absl::OkStatus();
}

}  // namespace gpucmp
