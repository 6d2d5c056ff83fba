// Any text as a job file must give a plan or an error.
#include "server/daemon/planner/planner.h"
#include "tests/common/job/from_text.h"
#include "tests/fuzz/planning.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const absl::StatusOr<gpucmp::v1::Job> job = gpucmp::JobFromText({data, size});
  if (!gpucmp::IsSound(job.ok() ? gpucmp::PlanJob(*job, {}, {}, gpucmp::FuzzDevice())
                                : job.status()))
    std::abort();
  return 0;
}
