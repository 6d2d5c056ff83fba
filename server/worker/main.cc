// gpucmp-worker: started by gpucmpd, with a socket to it. It runs plans on one device.
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <cstdio>
#include <cstdlib>
#include <thread>

#include "common/message_stream.h"
#include "common/text.h"
#include "server/worker/discovery.h"
#include "server/worker/measurement.h"

namespace gpucmp {
namespace {

// Ends the process as soon as the daemon is gone, also in the middle of an endless kernel.
[[noreturn]] void WatchDaemon() {
  pollfd closed{.fd = kWorkerChannel, .events = POLLRDHUP, .revents = 0};
  while (poll(&closed, 1, -1) <= 0) {
  }
  std::_Exit(0);
}

void Send(const v1::WorkerResponse& response) {
  if (!SendMessage(kWorkerChannel, response).ok()) std::_Exit(0);
}

void SendActivity(v1::Activity::Phase phase, int variant, int launches) {
  v1::WorkerResponse response;
  response.mutable_activity()->set_phase(phase);
  response.mutable_activity()->set_variant(variant);
  response.mutable_activity()->set_launches(launches);
  Send(response);
}

// Leaves without running destructors: a faulted driver may hang or crash in them.
[[noreturn]] void Fail(const absl::Status& error) {
  v1::WorkerResponse response;
  const bool full = absl::IsResourceExhausted(error);
  response.mutable_fault()->set_status(full ? v1::VariantResult::UNAVAILABLE
                                            : v1::VariantResult::FAULTED);
  response.mutable_fault()->set_message(
      ValidUtf8(error.message()) +
      (full ? "; free some of the device's memory, or make the job smaller"
            : "; check the kernel's indices against its buffers' counts"));
  Send(response);
  std::_Exit(1);
}

[[noreturn]] void Serve() {
  const Host host = DiscoverHost();
  std::optional<WarmDevice> device;
  v1::WorkerRequest request;
  while (ReceiveMessage(kWorkerChannel, request, nullptr).ok()) {
    v1::WorkerResponse response;
    if (request.has_plan()) {
      if (!device) device.emplace(host, request.plan().device(), DiskCache::ForUser());
      absl::StatusOr<v1::Result> result = Measure(request.plan(), *device, SendActivity);
      if (!result.ok()) Fail(result.status());
      *response.mutable_result() = *std::move(result);
    } else {
      *response.mutable_inventory() = host.inventory;
    }
    Send(response);
  }
  std::_Exit(0);
}

}  // namespace
}  // namespace gpucmp

int main() {
  int type = 0;
  socklen_t size = sizeof type;
  if (getsockopt(gpucmp::kWorkerChannel, SOL_SOCKET, SO_TYPE, &type, &size) != 0) {
    std::fputs("gpucmp-worker is started by gpucmpd; use gpucmp\n", stderr);
    return 2;
  }
  // A kernel's fault on a CPU device is an ordinary event, and a dump would hold all its buffers.
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  std::thread(gpucmp::WatchDaemon).detach();
  gpucmp::Serve();
}
