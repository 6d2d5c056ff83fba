#include "server/daemon/server.h"

#include <grpc/grpc.h>
#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/server_posix.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>

#include <csignal>

#include "absl/time/clock.h"
#include "common/job/limits.h"
#include "common/status_macros.h"
#include "server/daemon/access/listener.h"
#include "server/daemon/health.h"
#include "server/daemon/service.h"

namespace gpucmp {
namespace {

using Acceptor = grpc::experimental::ExternalConnectionAcceptor;

// Becomes readable on SIGTERM or SIGINT. Threads started later inherit the mask.
Descriptor WatchSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return Descriptor(signalfd(-1, &signals, SFD_CLOEXEC));
}

// The usual 1,024 would run out before the limit on connections.
void RaiseDescriptorLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 8192));
  setrlimit(RLIMIT_NOFILE, &limit);
}

// Their messages can quote what a peer has sent.
void RouteLibraryLogs() {
  gpr_set_log_function(
      [](gpr_log_func_args* entry) { Log("grpc", {{"message", entry->message}}); });
  google::protobuf::SetLogHandler(nullptr);
}

std::unique_ptr<Acceptor> AddTls(grpc::ServerBuilder& builder, const Credentials& tls) {
  grpc::SslServerCredentialsOptions options(
      GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = tls.authority;
  options.pem_key_cert_pairs = {{tls.key, tls.certificate}};
  return builder.experimental().AddExternalConnectionAcceptor(
      grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
      grpc::SslServerCredentials(options));
}

void SetLimits(grpc::ServerBuilder& builder, const Policy& policy) {
  builder.SetMaxReceiveMessageSize(limits::kRequestBytes);
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(size_t{1} << 30));
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, 256);
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 10'000);
  // A compressed request would be inflated before its size is looked at.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 2'000);
  // A client whose host vanishes closes nothing. A private daemon's may be merely suspended.
  if (policy.role != Policy::Role::kService) return;
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 10'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 10'000);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
}

// The daemon accepts connections itself: gRPC would take over another daemon's path, and tells
// neither a peer's uid nor how many connections there are.
void Accept(const Listener& listener, Connections& connections, grpc::Server& server,
            Acceptor* tls) {
  Descriptor connection = listener.Accept();
  // Without descriptors the connection stays pending, and poll() would not wait.
  if (!connection.valid()) return absl::SleepFor(absl::Milliseconds(1));
  if (!connections.Admit(connection.get())) return;
  if (listener.is_unix()) return grpc::AddInsecureChannelFromFd(&server, connection.Release());
  Acceptor::NewConnectionParameters parameters{listener.fd(), connection.Release(), {}};
  tls->HandleNewConnection(&parameters);
}

// Watchers are told of every setting, so only changes are set.
void UpdateHealth(const Node& node, grpc::Server& server, std::map<std::string, bool>& told) {
  for (const auto& [name, serving] : Health(node.Status({}))) {
    if (told.contains(name) && told[name] == serving) continue;
    server.GetHealthCheckService()->SetServingStatus(name, told[name] = serving);
  }
}

}  // namespace

absl::Status Serve(const ServerOptions& options) {
  ASSIGN_OR_RETURN(
      const Identities identities,
      Identities::Create(options.admins, options.tls ? options.tls->files.authority : ""));
  // A private daemon that has been stopped may still be finishing a job.
  const double patience_s = options.policy.role == Policy::Role::kService ? 3 : 86400;
  std::vector<std::unique_ptr<Listener>> listeners;
  for (const Address& address : options.addresses) {
    ASSIGN_OR_RETURN(std::unique_ptr<Listener> listener,
                     Listener::Open(address, options.group, patience_s));
    listeners.push_back(std::move(listener));
  }
  const Descriptor signals = WatchSignals();
  const Descriptor stop_event(eventfd(0, EFD_CLOEXEC));
  const Descriptor companion(static_cast<int>(syscall(SYS_pidfd_open, options.ends_with, 0)));
  RaiseDescriptorLimit();
  RouteLibraryLogs();
  // Never undone: after a slow reader, gRPC's own shutdown waits ten seconds for its poller.
  grpc_init();
  Node node(options.host, options.policy);
  Connections connections;
  IdleClock idle;
  const bool audit = options.policy.role == Policy::Role::kService;
  std::unique_ptr<Metrics> metrics;
  if (options.metrics) {
    ASSIGN_OR_RETURN(metrics, Metrics::Serve(*options.metrics, node));
  }
  Service service({node, identities, connections, idle, metrics.get(), stop_event.get(), audit});

  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  builder.RegisterService(&service);
  SetLimits(builder, options.policy);
  const std::unique_ptr<Acceptor> tls = options.tls ? AddTls(builder, *options.tls) : nullptr;
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server == nullptr) return absl::InternalError("gRPC's server did not start");

  std::vector<pollfd> events = {
      {signals.get(), POLLIN, 0}, {companion.get(), POLLIN, 0}, {stop_event.get(), POLLIN, 0}};
  for (size_t index = 0; index < listeners.size(); ++index) {
    events.push_back({listeners[index]->fd(), POLLIN, 0});
    if (!audit) continue;
    Log("listening",
        {{"address", options.addresses[index].text}, {"no_sandbox", options.policy.no_sandbox}});
  }
  const auto signalled = [&] { return events[0].revents != 0 || events[1].revents != 0; };
  const pollfd& stopped = events[2];
  std::map<std::string, bool> health;
  while (!signalled() && stopped.revents == 0 &&
         (options.idle_s == 0 || idle.IdleSeconds() < options.idle_s)) {
    const int ready = poll(events.data(), events.size(), 200);
    UpdateHealth(node, *server, health);
    for (size_t index = 0; ready > 0 && index < listeners.size(); ++index) {
      if (events[index + 3].revents == 0) continue;
      const IdleClock::Busy busy(idle);
      Accept(*listeners[index], connections, *server, tls.get());
    }
  }
  for (const std::unique_ptr<Listener>& listener : listeners) listener->Close();
  server->GetHealthCheckService()->Shutdown();
  while (!signalled() && idle.IdleSeconds() == 0) poll(events.data(), 2, 10);
  // The last answers get a moment to leave; then whatever still runs is cancelled.
  server->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(200));
  return absl::OkStatus();
}

}  // namespace gpucmp
