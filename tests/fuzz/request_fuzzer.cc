// Any request, also one that no job file gives, must give a plan or an error.
#include "gpucmp/v1/service.pb.h"
#include "server/daemon/planner/planner.h"
#include "server/daemon/unknown_fields.h"
#include "tests/common/job/from_text.h"
#include "tests/fuzz/planning.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const google::protobuf::LogSilencer quiet;
  gpucmp::v1::BenchmarkRequest request;
  // The input is merged into a sound request, so that it gets past the first checks.
  static const auto* const start = new gpucmp::v1::Job(gpucmp::JobFromText(R"(params = { n = 8 }
    data = { x = { type = "int", count = "n", role = "out" } }
    launch = { kernel = "k", args = ["x"], threads = "n", group = 8 }
    variants = { a = { source = "k.cl" } })")
                                                           .value());
  if (!request.ParseFromArray(data, static_cast<int>(size)) || gpucmp::FindUnknownField(request))
    return 0;
  gpucmp::v1::Job job = *start;
  job.MergeFrom(request.job());
  gpucmp::ExpectSound(gpucmp::PlanJob(job, {request.set().begin(), request.set().end()},
                                      request.settings(), gpucmp::FuzzDevice()));
  return 0;
}
