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
#include "absl/synchronization/mutex.h"
#include "client/farm/interrupt.h"
#include "client/farm/private_daemon.h"
#include "client/farm/relay.h"
#include "client/farm/tls.h"
#include "common/job/limits.h"
#include "common/socket.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "gpucmp/v1/service.grpc.pb.h"

namespace gpucmp {
namespace {

using Stub = v1::BenchmarkService::Stub;

// A daemon's first answer can wait for drivers that are slow to start.
constexpr std::chrono::seconds kLongestQuestion(150);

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
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, 2000 * kConnectS);
  const Credentials& tls = *route.credentials;
  return grpc::CreateCustomChannel("dns:///" + route.address.value().text,
                                   grpc::SslCredentials({tls.authority, tls.key, tls.certificate}),
                                   arguments);
}

absl::StatusOr<Descriptor> ConnectAt(const Address& address) {
  absl::StatusOr<Descriptor> socket = ConnectUnix(address.path);
  if (!absl::IsUnavailable(socket.status())) return socket;
  const bool barred = access(address.path.c_str(), W_OK) != 0 && errno == EACCES;
  return absl::UnavailableError(
      absl::StrCat(socket.status().message(), barred ? "; you must be in the daemon's --group"
                                                     : "; is gpucmpd listening there?"));
}

bool UsesTls(const Route& route) { return route.credentials != nullptr; }

std::string Broken(const Route& route, const std::string& detail) {
  if (route.queued) return route.host + ": its Slurm job has ended or hangs; sacct says why";
  return absl::StrCat(route.host, route.is_private() ? "" : ": ",
                      "the daemon went away or hangs, or the connection to it broke (", detail,
                      ")");
}

}  // namespace

struct Daemon::Connection {
  std::unique_ptr<Relay> relay;
  std::unique_ptr<Stub> stub;
};

struct Daemon::Call {
  std::function<grpc::Status(Stub&, grpc::ClientContext&)> make;
  const bool& answered;
};

Daemon::Daemon(Route route) : route_(std::move(route)) {
  static std::once_flag once;
  std::call_once(once, [] {
    // What gRPC would log also comes back as a call's status.
    gpr_set_log_function([](gpr_log_func_args* /*entry*/) {});
    // Debian's Abseil checks the order of all of gRPC's locks, under one lock of its own.
    absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
    // Never undone, or gRPC would shut down and start again between calls.
    grpc_init();
  });
}

bool Daemon::is_private() const {
  const std::scoped_lock lock(mutex_);
  return route_.is_private() || (connection_ != nullptr && connection_->relay != nullptr &&
                                 connection_->relay->reaches_private());
}

absl::StatusOr<std::shared_ptr<Daemon::Connection>> Daemon::Connect() const {
  const std::scoped_lock lock(mutex_);
  if (connection_ != nullptr) return connection_;
  // Another would undo a scancel, or get round the time limit.
  if (route_.queued && has_connected_) return absl::FailedPreconditionError(Broken(route_, ""));
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(limits::kResponseBytes);
  // A daemon that hangs, or whose host vanishes, closes nothing.
  if (!route_.is_private()) {
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 4'000);
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 8'000);
    arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  }
  auto connection = std::make_shared<Connection>();
  std::shared_ptr<grpc::Channel> channel;
  if (UsesTls(route_)) {
    channel = OpenTls(route_, arguments);
  } else {
    if (route_.start_relay) {
      ASSIGN_OR_RETURN(connection->relay, route_.start_relay());
    }
    ASSIGN_OR_RETURN(Descriptor socket, connection->relay != nullptr
                                            ? connection->relay->TakeSocket()
                                        : route_.address ? ConnectAt(*route_.address)
                                                         : ConnectPrivateDaemon());
    fcntl(socket.get(), F_SETFL, O_NONBLOCK);
    // A channel on a ready socket skips gRPC's resolver, its back-off and any proxy variables.
    channel = grpc::CreateCustomInsecureChannelFromFd("gpucmpd", socket.Release(), arguments);
  }
  // The first channel is never destroyed. With the last one gRPC would join a thread for each core.
  [[maybe_unused]] static const auto* const first = new std::shared_ptr<grpc::Channel>(channel);
  connection->stub = std::make_unique<Stub>(channel);
  has_connected_ = true;
  return connection_ = connection;
}

absl::Status Daemon::InvokeOnce(const Call& call) const {
  ASSIGN_OR_RETURN(const std::shared_ptr<Connection> connection, Connect());
  grpc::ClientContext context;
  const OnInterrupt cancel([&] { context.TryCancel(); });
  const grpc::Status status = call.make(*connection->stub, context);
  if (!status.ok() && Abandoned()) return absl::CancelledError("interrupted");
  // A daemon that is told to end cancels its calls.
  if (status.error_code() != grpc::UNAVAILABLE && status.error_code() != grpc::CANCELLED &&
      status.error_code() != grpc::DEADLINE_EXCEEDED) {
    return {static_cast<absl::StatusCode>(status.error_code()),
            status.error_message() + NameOfField(status.error_details())};
  }
  if (const std::scoped_lock lock(mutex_); connection_ == connection) connection_.reset();
  if (route_.address && UsesTls(route_) && !call.answered)
    RETURN_IF_ERROR(TryHandshake(*route_.address, *route_.credentials));
  return absl::AbortedError(Broken(route_, status.error_message()));
}

// A private daemon can end for idleness just as it is called; the next connection starts another.
absl::Status Daemon::Invoke(const Call& call) const {
  const absl::Status status = InvokeOnce(call);
  return absl::IsAborted(status) && route_.is_private() && !call.answered ? InvokeOnce(call)
                                                                          : status;
}

template <typename Response, typename Method, typename Request>
absl::StatusOr<Response> Daemon::Ask(Method method, const Request& request, bool bounded) const {
  Response response;
  const auto make = [&](Stub& stub, grpc::ClientContext& context) {
    if (bounded) context.set_deadline(std::chrono::system_clock::now() + kLongestQuestion);
    return (stub.*method)(&context, request, &response);
  };
  RETURN_IF_ERROR(Invoke({make, false}));
  return response;
}

absl::Status Daemon::Benchmark(const v1::BenchmarkRequest& request,
                               const std::function<bool(v1::BenchmarkResponse&)>& on_event) const {
  const Stopwatch stopwatch;
  bool answered = false;
  const auto make = [&](Stub& stub, grpc::ClientContext& context) {
    const auto reader = stub.Benchmark(&context, request);
    bool wanted = true;
    std::vector<char> block(64 << 10);
    // What is already on its way when the call is cancelled is still taken.
    while (true) {
      // A result has hundreds of small parts.
      google::protobuf::Arena arena(block.data(), block.size());
      auto& event = *google::protobuf::Arena::CreateMessage<v1::BenchmarkResponse>(&arena);
      if (!reader->Read(&event)) break;
      answered = true;
      if (event.has_result())
        event.mutable_result()->mutable_elapsed()->set_call_ns(stopwatch.Nanoseconds());
      if (!on_event(event) && std::exchange(wanted, false)) context.TryCancel();
    }
    const grpc::Status status = reader->Finish();
    return wanted ? status : grpc::Status::OK;
  };
  return Invoke({make, answered});
}

absl::Status Daemon::Upload(const std::string& hash, absl::string_view values) const {
  const auto make = [&](Stub& stub, grpc::ClientContext& context) {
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
  return Invoke({make, false});
}

absl::StatusOr<v1::ListJobsResponse> Daemon::ListJobs() const {
  return Ask<v1::ListJobsResponse>(&Stub::ListJobs, v1::ListJobsRequest());
}

absl::StatusOr<v1::ListDevicesResponse> Daemon::ListDevices() const {
  return Ask<v1::ListDevicesResponse>(&Stub::ListDevices, v1::ListDevicesRequest());
}

absl::StatusOr<v1::GetStatusResponse> Daemon::GetStatus() const {
  return Ask<v1::GetStatusResponse>(&Stub::GetStatus, v1::GetStatusRequest());
}

absl::Status Daemon::Drain(const std::string& device, const std::string& reason) const {
  v1::DrainRequest request;
  request.set_device(device);
  request.set_reason(reason);
  return Ask<v1::DrainResponse>(&Stub::Drain, request, /*bounded=*/false).status();
}

absl::StatusOr<v1::ResumeResponse> Daemon::Resume(const std::string& device,
                                                  const std::string& reason) const {
  v1::ResumeRequest request;
  request.set_device(device);
  request.set_reason(reason);
  return Ask<v1::ResumeResponse>(&Stub::Resume, request);
}

absl::Status Daemon::StopPrivate(const std::string& socket_path) {
  Route route;
  ASSIGN_OR_RETURN(route.address, ParseAddress("unix:" + socket_path));
  const Descriptor lock(open(DaemonLockPath(socket_path).c_str(), O_RDONLY | O_CLOEXEC));
  // A daemon that goes away by itself at this moment has stopped just as well.
  const absl::Status status =
      Daemon(route).Ask<v1::StopResponse>(&Stub::Stop, v1::StopRequest()).status();
  if (!absl::IsAborted(status)) RETURN_IF_ERROR(status);
  flock(lock.get(), LOCK_SH);
  return absl::OkStatus();
}

}  // namespace gpucmp
