#pragma once

#include <map>
#include <mutex>

#include "absl/functional/function_ref.h"
#include "gpucmp/v1/service.grpc.pb.h"
#include "server/daemon/access/connections.h"
#include "server/daemon/access/identity.h"
#include "server/daemon/audit.h"
#include "server/daemon/idle_clock.h"
#include "server/daemon/metrics.h"
#include "server/daemon/node.h"

namespace gpucmp {

// The calls of BenchmarkService: who may make them, and their lines in the audit log.
class Service final : public v1::BenchmarkService::Service {
 public:
  // All must outlive it.
  struct Parts {
    Node& node;
    const Identities& identities;
    Connections& connections;
    IdleClock& idle;
    Metrics* metrics;  // May be null.
    int stop_event;
    bool audit;
  };
  explicit Service(Parts parts) : parts_(parts) {}

  grpc::Status Benchmark(grpc::ServerContext* context, const v1::BenchmarkRequest* request,
                         grpc::ServerWriter<v1::BenchmarkResponse>* writer) override;
  grpc::Status Upload(grpc::ServerContext* context, grpc::ServerReader<v1::UploadRequest>* reader,
                      v1::UploadResponse* response) override;
  grpc::Status ListJobs(grpc::ServerContext* context, const v1::ListJobsRequest* request,
                        v1::ListJobsResponse* response) override;
  grpc::Status ListDevices(grpc::ServerContext* context, const v1::ListDevicesRequest* request,
                           v1::ListDevicesResponse* response) override;
  grpc::Status GetStatus(grpc::ServerContext* context, const v1::GetStatusRequest* request,
                         v1::GetStatusResponse* response) override;
  grpc::Status Drain(grpc::ServerContext* context, const v1::DrainRequest* request,
                     v1::DrainResponse* response) override;
  grpc::Status Resume(grpc::ServerContext* context, const v1::ResumeRequest* request,
                      v1::ResumeResponse* response) override;
  grpc::Status Stop(grpc::ServerContext* context, const v1::StopRequest* request,
                    v1::StopResponse* response) override;

 private:
  enum class Kind { kQuestion, kJob, kAdministration };
  struct Call {
    const char* event;
    Kind kind;
    const grpc::ServerContext& context;
    const google::protobuf::Message& request;
    // NOLINTNEXTLINE(readability-redundant-member-init): or GCC wants it in every call.
    LogFields fields = {};  // For its audit line; a question has one only if it is refused.
  };

  // Runs `work` if the caller may make the call.
  grpc::Status Handle(Call& call, absl::FunctionRef<absl::Status(const Caller&)> work);
  // Cancels `work` if the user's certificate expires or is revoked meanwhile. It must ask whether
  // its caller is gone from this thread alone.
  absl::Status WhileWelcome(const grpc::ServerContext& context, const User& user,
                            absl::FunctionRef<absl::Status(const Caller&)> work) const;
  absl::StatusOr<User> Identify(const grpc::ServerContext& context) const;
  // Adds `change` to the user's open calls, and returns their number.
  int CountCalls(const User& user, int change);

  Parts parts_;
  std::mutex mutex_;
  std::map<std::string, int> open_calls_;  // By users' keys.
};

}  // namespace gpucmp
