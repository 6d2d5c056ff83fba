#include "client/farm/daemon.h"

#include <fcntl.h>
#include <grpc/grpc.h>
#include <grpcpp/create_channel_posix.h>
#include <sys/file.h>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/farm/interrupt.h"
#include "client/farm/private_daemon.h"
#include "common/job/limits.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "common/unix_socket.h"
#include "gpucmp/v1/service.grpc.pb.h"

namespace gpucmp {
namespace {

using Stub = v1::BenchmarkService::Stub;
using Call = std::function<grpc::Status(Stub&, grpc::ClientContext&)>;

// An older daemon can only give the number of a field that it does not know.
std::string NameOfField(const std::string& details) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(details, '#');
  const auto* message =
      google::protobuf::DescriptorPool::generated_pool()->FindMessageTypeByName(parts.first);
  int number = 0;
  if (message == nullptr || !absl::SimpleAtoi(parts.second, &number)) return "";
  const auto* field = message->FindFieldByNumber(number);
  return field == nullptr ? "" : absl::StrCat(" (that field is \"", field->name(), "\")");
}

absl::Status Invoke(const std::string& socket_path, const Call& call) {
  // A channel on a ready socket skips gRPC's resolver, its back-off and any proxy variables.
  absl::StatusOr<Descriptor> socket =
      socket_path.empty() ? ConnectPrivateDaemon() : ConnectUnix(socket_path);
  if (absl::IsUnavailable(socket.status()) && !socket_path.empty()) {
    return absl::UnavailableError(
        absl::StrCat(socket.status().message(), "; is gpucmpd listening there?"));
  }
  RETURN_IF_ERROR(socket.status());

  fcntl(socket->get(), F_SETFL, O_NONBLOCK);
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(limits::kMessageBytes);
  // The latest channel is never destroyed. With the last one gRPC would join a thread for each
  // core,
  // and start them all again for the next.
  static auto* const channel = new std::shared_ptr<grpc::Channel>;
  *channel = grpc::CreateCustomInsecureChannelFromFd("gpucmpd", socket->Release(), arguments);
  Stub stub(*channel);
  grpc::ClientContext context;
  const OnInterrupt cancel([&] { context.TryCancel(); });
  const grpc::Status status = call(stub, context);
  if (status.error_code() == grpc::UNAVAILABLE) {
    return absl::AbortedError(absl::StrCat("the daemon went away (", status.error_message(), ")"));
  }
  return {static_cast<absl::StatusCode>(status.error_code()),
          status.error_message() + NameOfField(status.error_details())};
}

// A private daemon can end for idleness just as it is called; the next connection starts another.
absl::Status InvokeAnew(const std::string& socket_path, const Call& call, const bool& answered) {
  const absl::Status status = Invoke(socket_path, call);
  const bool lost =
      absl::IsAborted(status) || (absl::IsCancelled(status) && InterruptSignal() == 0);
  return lost && socket_path.empty() && !answered ? Invoke(socket_path, call) : status;
}

template <typename Request, typename Response>
absl::StatusOr<Response> Ask(const std::string& socket_path,
                             grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                          Response*)) {
  Response response;
  const Call call = [&](Stub& stub, grpc::ClientContext& context) {
    return (stub.*method)(&context, Request(), &response);
  };
  RETURN_IF_ERROR(InvokeAnew(socket_path, call, false));
  return response;
}

}  // namespace

Daemon::Daemon(std::string socket_path) : socket_path_(std::move(socket_path)) {
  // Never undone, or gRPC would shut down and start again between calls.
  grpc_init();
}

absl::StatusOr<std::vector<Daemon>> Daemon::Resolve(const std::vector<std::string>& targets) {
  std::vector<Daemon> daemons;
  for (const std::string& target : targets) {
    ASSIGN_OR_RETURN(const std::string path, ParseUnixAddress(target));
    daemons.emplace_back(path);
  }
  if (daemons.empty()) daemons.emplace_back("");
  return daemons;
}

absl::Status Daemon::Benchmark(const v1::BenchmarkRequest& request,
                               const std::function<void(v1::BenchmarkResponse&)>& on_event) const {
  const Stopwatch stopwatch;
  bool answered = false;
  const Call call = [&](Stub& stub, grpc::ClientContext& context) {
    const auto reader = stub.Benchmark(&context, request);
    for (v1::BenchmarkResponse event; reader->Read(&event);) {
      answered = true;
      if (event.has_result())
        event.mutable_result()->mutable_elapsed()->set_call_ns(stopwatch.Nanoseconds());
      on_event(event);
    }
    return reader->Finish();
  };
  return InvokeAnew(socket_path_, call, answered);
}

absl::StatusOr<v1::ListJobsResponse> Daemon::ListJobs() const {
  return Ask(socket_path_, &Stub::ListJobs);
}

absl::StatusOr<v1::ListDevicesResponse> Daemon::ListDevices() const {
  return Ask(socket_path_, &Stub::ListDevices);
}

absl::Status Daemon::Stop() const {
  const Descriptor lock(open(DaemonLockPath(socket_path_).c_str(), O_RDONLY | O_CLOEXEC));
  // A daemon that goes away by itself at this moment has stopped just as well.
  const absl::Status status = Ask(socket_path_, &Stub::Stop).status();
  if (!absl::IsAborted(status)) RETURN_IF_ERROR(status);
  flock(lock.get(), LOCK_SH);
  return absl::OkStatus();
}

}  // namespace gpucmp
