#include "client/farm/daemon.h"

#include <fcntl.h>
#include <grpc/grpc.h>
#include <grpc/support/log.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/create_channel_posix.h>
#include <sys/file.h>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/farm/interrupt.h"
#include "client/farm/private_daemon.h"
#include "client/farm/tls.h"
#include "common/job/limits.h"
#include "common/socket.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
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

std::shared_ptr<grpc::Channel> OpenTls(const Route& route, grpc::ChannelArguments& arguments) {
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // This is also how long gRPC tries to connect.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, 1000 * kConnectS);
  // A daemon whose host vanishes closes nothing.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 10'000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 10'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  const Credentials& tls = route.credentials;
  return grpc::CreateCustomChannel("dns:///" + route.address.value().text,
                                   grpc::SslCredentials({tls.authority, tls.key, tls.certificate}),
                                   arguments);
}

absl::StatusOr<std::shared_ptr<grpc::Channel>> Open(const Route& route) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(limits::kResponseBytes);
  if (route.address && !route.address->is_unix()) return OpenTls(route, arguments);
  // A channel on a ready socket skips gRPC's resolver, its back-off and any proxy variables.
  absl::StatusOr<Descriptor> socket =
      route.address ? ConnectUnix(route.address->path) : ConnectPrivateDaemon();
  if (absl::IsUnavailable(socket.status()) && route.address) {
    const bool barred = access(route.address->path.c_str(), W_OK) != 0 && errno == EACCES;
    return absl::UnavailableError(
        absl::StrCat(socket.status().message(), barred ? "; you must be in the daemon's --group"
                                                       : "; is gpucmpd listening there?"));
  }
  RETURN_IF_ERROR(socket.status());
  fcntl(socket->get(), F_SETFL, O_NONBLOCK);
  return grpc::CreateCustomInsecureChannelFromFd("gpucmpd", socket->Release(), arguments);
}

absl::Status InvokeOnce(const Route& route, const Call& call, const bool& answered) {
  // The latest channel is never destroyed. With the last one gRPC would join a thread for each
  // core, and start them all again for the next.
  static auto* const channel = new std::shared_ptr<grpc::Channel>;
  ASSIGN_OR_RETURN(*channel, Open(route));
  Stub stub(*channel);
  grpc::ClientContext context;
  const OnInterrupt cancel([&] { context.TryCancel(); });
  const grpc::Status status = call(stub, context);
  if (status.error_code() == grpc::UNAVAILABLE) {
    if (route.address && !route.address->is_unix() && !answered)
      RETURN_IF_ERROR(TryHandshake(*route.address, route.credentials));
    return absl::AbortedError(absl::StrCat("the daemon went away, or the connection to it broke (",
                                           status.error_message(), ")"));
  }
  return {static_cast<absl::StatusCode>(status.error_code()),
          status.error_message() + NameOfField(status.error_details())};
}

// A private daemon can end for idleness just as it is called; the next connection starts another.
absl::Status Invoke(const Route& route, const Call& call, const bool& answered) {
  const absl::Status status = InvokeOnce(route, call, answered);
  const bool lost =
      absl::IsAborted(status) || (absl::IsCancelled(status) && InterruptSignal() == 0);
  return lost && !route.address && !answered ? InvokeOnce(route, call, answered) : status;
}

template <typename Request, typename Response>
absl::StatusOr<Response> Ask(const Route& route,
                             grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                          Response*),
                             const Request& request = {}) {
  Response response;
  const Call call = [&](Stub& stub, grpc::ClientContext& context) {
    return (stub.*method)(&context, request, &response);
  };
  const absl::Status status = Invoke(route, call, false);
  return status.ok() ? absl::StatusOr<Response>(std::move(response)) : status;
}

}  // namespace

Daemon::Daemon(Route route) : route_(std::move(route)) {
  // What gRPC would log also comes back as a call's status.
  gpr_set_log_function([](gpr_log_func_args* /*entry*/) {});
  // Never undone, or gRPC would shut down and start again between calls.
  grpc_init();
}

absl::StatusOr<std::vector<Daemon>> Daemon::Resolve(const Targets& targets) {
  std::vector<Daemon> daemons;
  for (const std::string& target : targets.on) {
    Route route;
    ASSIGN_OR_RETURN(route.address, ParseAddress(target));
    if (!route.address->is_unix()) {
      ASSIGN_OR_RETURN(route.credentials, LoadUserCredentials(targets.tls));
    }
    daemons.push_back(Daemon(std::move(route)));
  }
  if (daemons.empty()) daemons.push_back(Daemon(Route()));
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
  return Invoke(route_, call, answered);
}

absl::Status Daemon::Upload(const std::string& hash, absl::string_view values) const {
  const Call call = [&](Stub& stub, grpc::ClientContext& context) {
    v1::UploadResponse response;
    const auto writer = stub.Upload(&context, &response);
    v1::UploadRequest piece;
    piece.set_hash(hash);
    piece.set_bytes(values.size());
    // A daemon that has the file, or has no room for it, ends the call.
    for (size_t offset = 0; writer->Write(piece) && offset < values.size();
         offset += limits::kChunkBytes)
      piece.set_content(values.data() + offset,
                        std::min(limits::kChunkBytes, values.size() - offset));
    writer->WritesDone();
    return writer->Finish();
  };
  return Invoke(route_, call, false);
}

absl::StatusOr<v1::ListJobsResponse> Daemon::ListJobs() const {
  return Ask(route_, &Stub::ListJobs);
}

absl::StatusOr<v1::ListDevicesResponse> Daemon::ListDevices() const {
  return Ask(route_, &Stub::ListDevices);
}

absl::StatusOr<v1::GetStatusResponse> Daemon::GetStatus() const {
  return Ask(route_, &Stub::GetStatus);
}

absl::Status Daemon::Drain(const std::string& device) const {
  v1::DrainRequest request;
  request.set_device(device);
  return Ask(route_, &Stub::Drain, request).status();
}

absl::Status Daemon::Resume(const std::string& device) const {
  v1::ResumeRequest request;
  request.set_device(device);
  return Ask(route_, &Stub::Resume, request).status();
}

absl::Status Daemon::StopPrivate(const std::string& socket_path) {
  ASSIGN_OR_RETURN(const std::vector<Daemon> daemons, Resolve({{"unix:" + socket_path}, {}}));
  const Descriptor lock(open(DaemonLockPath(socket_path).c_str(), O_RDONLY | O_CLOEXEC));
  // A daemon that goes away by itself at this moment has stopped just as well.
  const absl::Status status = Ask(daemons[0].route_, &Stub::Stop).status();
  if (!absl::IsAborted(status)) RETURN_IF_ERROR(status);
  flock(lock.get(), LOCK_SH);
  return absl::OkStatus();
}

}  // namespace gpucmp
