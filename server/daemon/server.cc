#include "server/daemon/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/server_posix.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>

#include <array>
#include <csignal>

#include "absl/strings/str_cat.h"
#include "common/job/limits.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "gpucmp/v1/service.grpc.pb.h"
#include "server/daemon/builtins.h"
#include "server/daemon/idle_clock.h"
#include "server/daemon/listener.h"
#include "server/daemon/node.h"
#include "server/daemon/unknown_fields.h"

namespace gpucmp {
namespace {

grpc::Status ToGrpc(const absl::Status& status) {
  // gRPC loses a status whose escaped message passes 8 KiB.
  return {static_cast<grpc::StatusCode>(status.code()), Shorten(status.message(), 2000)};
}

class Service final : public v1::BenchmarkService::Service {
 public:
  Service(Node& node, IdleClock& idle, int stop_event)
      : node_(node), idle_(idle), stop_event_(stop_event) {}

  grpc::Status Benchmark(grpc::ServerContext* context, const v1::BenchmarkRequest* request,
                         grpc::ServerWriter<v1::BenchmarkResponse>* writer) override {
    const IdleClock::Busy busy(idle_);
    if (const std::optional<std::string> field = FindUnknownField(*request)) {
      return {
          grpc::FAILED_PRECONDITION,
          absl::StrCat("this gpucmpd does not know the request's field ", *field, "; upgrade it"),
          *field};
    }
    absl::Mutex writing;
    const auto emit = [&](const v1::BenchmarkResponse& response) {
      const absl::MutexLock lock(&writing);
      writer->Write(response);
    };
    const auto progress = [&](const std::string& text) {
      v1::BenchmarkResponse response;
      response.mutable_progress()->set_text(text);
      emit(response);
    };
    return ToGrpc(
        node_.Benchmark(*request, {[&] { return context->IsCancelled(); }, progress}, emit));
  }

  grpc::Status ListJobs(grpc::ServerContext* /*context*/, const v1::ListJobsRequest* /*request*/,
                        v1::ListJobsResponse* response) override {
    const IdleClock::Busy busy(idle_);
    for (const std::string& name : BuiltinNames()) {
      absl::StatusOr<v1::Job> job = LoadBuiltin(name);
      if (!job.ok()) return ToGrpc(job.status());
      *response->add_jobs() = *std::move(job);
    }
    return grpc::Status::OK;
  }

  grpc::Status ListDevices(grpc::ServerContext* context, const v1::ListDevicesRequest* /*request*/,
                           v1::ListDevicesResponse* response) override {
    const IdleClock::Busy busy(idle_);
    const absl::StatusOr<v1::Inventory> inventory =
        node_.Inventory({[&] { return context->IsCancelled(); }, [](const std::string&) {}});
    if (inventory.ok()) *response->mutable_inventory() = *inventory;
    return ToGrpc(inventory.status());
  }

  grpc::Status Stop(grpc::ServerContext* /*context*/, const v1::StopRequest* /*request*/,
                    v1::StopResponse* /*response*/) override {
    eventfd_write(stop_event_, 1);
    return grpc::Status::OK;
  }

 private:
  Node& node_;
  IdleClock& idle_;
  int stop_event_;
};

// Becomes readable on SIGTERM or SIGINT. Threads started later inherit the mask.
Descriptor WatchSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return Descriptor(signalfd(-1, &signals, SFD_CLOEXEC));
}

std::unique_ptr<grpc::Server> StartServer(Service& service) {
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  builder.RegisterService(&service);
  builder.SetMaxReceiveMessageSize(limits::kMessageBytes);
  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server != nullptr) {
    server->GetHealthCheckService()->SetServingStatus(v1::BenchmarkService::service_full_name(),
                                                      true);
  }
  return server;
}

}  // namespace

absl::Status Serve(const ServerOptions& options) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Listener> listener, Listener::Open(options.socket_path));
  const Descriptor signals = WatchSignals();
  const Descriptor stop_event(eventfd(0, EFD_CLOEXEC));
  Node node(options.host);
  IdleClock idle;
  Service service(node, idle, stop_event.get());
  const std::unique_ptr<grpc::Server> server = StartServer(service);
  if (server == nullptr) return absl::InternalError("gRPC's server did not start");

  // The daemon accepts connections itself, because gRPC would take over another daemon's path.
  std::array<pollfd, 3> events = {
      {{signals.get(), POLLIN, 0}, {stop_event.get(), POLLIN, 0}, {listener->fd(), POLLIN, 0}}};
  const auto& [signalled, stopped, connected] = events;
  while (signalled.revents == 0 && stopped.revents == 0 &&
         (options.idle_s == 0 || idle.IdleSeconds() < options.idle_s)) {
    if (poll(events.data(), events.size(), 500) <= 0 || connected.revents == 0) continue;
    const IdleClock::Busy busy(idle);
    if (Descriptor connection = listener->Accept(); connection.valid()) {
      grpc::AddInsecureChannelFromFd(server.get(), connection.Release());
    }
  }
  listener->Close();
  server->GetHealthCheckService()->Shutdown();
  while (signalled.revents == 0 && idle.IdleSeconds() == 0) poll(events.data(), 1, 10);
  // The last answers get a moment to leave; then whatever still runs is cancelled.
  server->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(200));
  return absl::OkStatus();
}

}  // namespace gpucmp
