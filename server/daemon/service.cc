#include "server/daemon/service.h"

#include <grpc/grpc_security_constants.h>
#include <sys/eventfd.h>

#include <atomic>
#include <future>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/job/builtins.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "server/daemon/outbox.h"
#include "server/daemon/unknown_fields.h"

namespace gpucmp {
namespace {

// Each open call holds a thread or two, and a job's its result until the client has read it.
constexpr int kCallsOfOneUser = 256;

// Runs the job in a thread of its own while this one writes its events, which can block.
absl::Status Stream(const Service::Parts& parts, const v1::BenchmarkRequest& request,
                    const Caller& client, grpc::ServerWriter<v1::BenchmarkResponse>& writer,
                    std::string& outcome) {
  Outbox outbox;
  std::atomic<bool> gone = false;
  const auto tell = [&](bool waiting) {
    return [&outbox, waiting](const std::string& text) {
      v1::BenchmarkResponse response;
      response.mutable_progress()->set_text(text);
      response.mutable_progress()->set_waiting(waiting);
      outbox.Post(std::move(response));
    };
  };
  const Caller caller{client.user, [&] { return gone.load(); }, tell(false), tell(true)};
  std::future<absl::Status> job = std::async(std::launch::async, [&] {
    const absl::Cleanup close = [&] { outbox.Close(); };
    return parts.node.Benchmark(request, caller, [&](v1::BenchmarkResponse event) {
      if (parts.metrics != nullptr) parts.metrics->Observe(request, event);
      outbox.Post(std::move(event));
    });
  });
  while (const auto events = outbox.Take()) {
    for (const v1::BenchmarkResponse& event : *events) {
      if (event.has_result() || event.has_failure())
        absl::StrAppend(&outcome, outcome.empty() ? "" : "; ", DescribeOutcome(event));
      if (!gone && !writer.Write(event)) gone = true;
    }
    if (client.gone()) gone = true;
  }
  absl::Status status = job.get();
  // NotFound only asks for data files.
  if (parts.metrics != nullptr && !status.ok() && !absl::IsNotFound(status))
    parts.metrics->ObserveRefusal();
  return status;
}

}  // namespace

absl::StatusOr<User> Service::Identify(const grpc::ServerContext& context) const {
  // gRPC closes a descriptor only with its last call, so the number cannot be another's yet.
  if (const int fd = DescriptorOf(context.peer()); fd >= 0) return parts_.identities.OfSocket(fd);
  const auto pems = context.auth_context()->FindPropertyValues(GRPC_X509_PEM_CERT_PROPERTY_NAME);
  if (pems.empty()) return absl::PermissionDeniedError("you have shown no certificate");
  return parts_.identities.OfCertificate({pems[0].data(), pems[0].size()});
}

int Service::CountCalls(const User& user, int change) {
  const std::scoped_lock lock(mutex_);
  const int count = open_calls_[user.key] += change;
  if (count == 0) open_calls_.erase(user.key);
  return count;
}

absl::Status Service::WhileWelcome(const grpc::ServerContext& context, const User& user,
                                   absl::FunctionRef<absl::Status(const Caller&)> work) const {
  const bool remote = DescriptorOf(context.peer()) < 0;
  absl::Status barred;
  Stopwatch since_checked;
  const auto gone = [&] {
    if (remote && barred.ok() && since_checked.Seconds() > 1) {
      since_checked.Lap();
      if (absl::Status now = Identify(context).status(); absl::IsPermissionDenied(now))
        barred = std::move(now);
    }
    return !barred.ok() || context.IsCancelled();
  };
  const absl::Status status = work({.user = user, .gone = gone});
  return barred.ok() ? status : barred;
}

grpc::Status Service::Handle(Call& call, absl::FunctionRef<absl::Status(const Caller&)> work) {
  const IdleClock::Busy busy(parts_.idle);
  const Stopwatch stopwatch;
  const absl::StatusOr<User> user = Identify(call.context);
  std::optional<std::string> unknown;
  const absl::Status status = [&] {
    RETURN_IF_ERROR(user.status());
    if (call.kind != Kind::kAdministration || !user->admin)
      RETURN_IF_ERROR(parts_.connections.Check(call.context.peer()));
    const absl::Cleanup leave = [&] { CountCalls(*user, -1); };
    if (CountCalls(*user, 1) > kCallsOfOneUser) {
      return absl::ResourceExhaustedError(
          absl::StrCat("the daemon takes at most ", kCallsOfOneUser, " open calls from one user"));
    }
    if (call.kind == Kind::kAdministration && !user->admin) {
      return absl::PermissionDeniedError(absl::StrCat("only the daemon's owner and those named by ",
                                                      "its --admin may ", call.event,
                                                      " it, and you are ", user->name));
    }
    unknown = FindUnknownField(call.request);
    if (unknown) {
      return absl::FailedPreconditionError(absl::StrCat(
          "this gpucmpd does not know the request's field ", *unknown, "; upgrade it"));
    }
    return WhileWelcome(call.context, *user, work);
  }();
  if (parts_.audit && (call.kind != Kind::kQuestion || !user.ok())) {
    const bool remote = DescriptorOf(call.context.peer()) < 0;
    LogFields fields = {{"user", user.ok() ? user->name : "?"},
                        {"from", remote ? call.context.peer() : ""}};
    fields.insert(fields.end(), call.fields.begin(), call.fields.end());
    // What is wrong with a job quotes the job, which is not the log's business.
    fields.emplace_back("refused", absl::IsInvalidArgument(status) ? "invalid" : status.message());
    fields.emplace_back("seconds", absl::StrFormat("%.3f", stopwatch.Seconds()));
    Log(call.event, fields);
  }
  // gRPC loses a status whose escaped message passes 8 KiB.
  return {static_cast<grpc::StatusCode>(status.code()), Shorten(status.message(), 2000),
          unknown.value_or("")};
}

grpc::Status Service::Benchmark(grpc::ServerContext* context, const v1::BenchmarkRequest* request,
                                grpc::ServerWriter<v1::BenchmarkResponse>* writer) {
  Call call{"job", Kind::kJob, *context, *request,
            parts_.audit ? DescribeJob(*request) : LogFields()};
  std::string& outcome = call.fields.emplace_back("outcome", "").second;
  return Handle(call, [&](const Caller& caller) {
    return Stream(parts_, *request, caller, *writer, outcome);
  });
}

grpc::Status Service::Upload(grpc::ServerContext* context,
                             grpc::ServerReader<v1::UploadRequest>* reader,
                             v1::UploadResponse* /*response*/) {
  // Nothing is read before the call is counted, since reading waits for the client.
  v1::UploadRequest first;
  Call call{"upload", Kind::kJob, *context, first};
  return Handle(call, [&](const Caller& caller) {
    reader->Read(&first);
    call.fields = {{"data", Shorten(first.hash(), 32)}, {"bytes", absl::StrCat(first.bytes())}};
    return parts_.node.data().Put(caller.user, std::move(first), [&](v1::UploadRequest& piece) {
      return !caller.gone() && reader->Read(&piece);
    });
  });
}

grpc::Status Service::ListJobs(grpc::ServerContext* context, const v1::ListJobsRequest* request,
                               v1::ListJobsResponse* response) {
  Call call{"list", Kind::kQuestion, *context, *request};
  return Handle(call, [&](const Caller& /*caller*/) {
    for (const std::string& name : BuiltinNames()) {
      ASSIGN_OR_RETURN(*response->add_jobs(), LoadBuiltin(name));
    }
    return absl::OkStatus();
  });
}

grpc::Status Service::ListDevices(grpc::ServerContext* context,
                                  const v1::ListDevicesRequest* request,
                                  v1::ListDevicesResponse* response) {
  Call call{"devices", Kind::kQuestion, *context, *request};
  return Handle(call, [&](const Caller& caller) {
    ASSIGN_OR_RETURN(*response->mutable_inventory(), parts_.node.Inventory(caller));
    return absl::OkStatus();
  });
}

grpc::Status Service::GetStatus(grpc::ServerContext* context, const v1::GetStatusRequest* request,
                                v1::GetStatusResponse* response) {
  Call call{"status", Kind::kQuestion, *context, *request};
  return Handle(call, [&](const Caller& caller) {
    RETURN_IF_ERROR(parts_.node.Inventory(caller).status());
    *response = parts_.node.Status(caller.user);
    return absl::OkStatus();
  });
}

grpc::Status Service::Drain(grpc::ServerContext* context, const v1::DrainRequest* request,
                            v1::DrainResponse* /*response*/) {
  Call call{"drain", Kind::kAdministration, *context, *request};
  call.fields = {{"device", request->device()}, {"for", request->reason()}};
  return Handle(call, [&](const Caller& caller) { return parts_.node.Drain(*request, caller); });
}

grpc::Status Service::Resume(grpc::ServerContext* context, const v1::ResumeRequest* request,
                             v1::ResumeResponse* response) {
  Call call{"resume", Kind::kAdministration, *context, *request};
  call.fields = {{"device", request->device()}, {"for", request->reason()}};
  return Handle(call, [&](const Caller& caller) {
    ASSIGN_OR_RETURN(*response, parts_.node.Resume(*request, caller));
    return absl::OkStatus();
  });
}

grpc::Status Service::Stop(grpc::ServerContext* context, const v1::StopRequest* request,
                           v1::StopResponse* /*response*/) {
  Call call{"stop", Kind::kAdministration, *context, *request};
  return Handle(call, [&](const Caller& /*caller*/) {
    eventfd_write(parts_.stop_event, 1);
    return absl::OkStatus();
  });
}

}  // namespace gpucmp
