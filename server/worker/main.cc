// gpucmp-worker: started by gpucmpd, with a socket to it. It runs plans on one device.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <cstdio>
#include <cstdlib>

#include "common/environment.h"
#include "common/files.h"
#include "common/lack_of_memory.h"
#include "common/message_stream.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "server/sandbox/sandbox.h"
#include "server/worker/discovery.h"
#include "server/worker/fresh_start.h"
#include "server/worker/listing.h"
#include "server/worker/measurement.h"

namespace gpucmp {
namespace {

void Send(const v1::WorkerResponse& response) {
  if (!SendMessage(kWorkerChannel, response, nullptr).ok()) std::_Exit(0);
}

void SendActivity(v1::Activity::Phase phase, int variant, int launches) {
  v1::WorkerResponse response;
  response.mutable_activity()->set_phase(phase);
  response.mutable_activity()->set_variant(variant);
  response.mutable_activity()->set_launches(launches);
  Send(response);
}

void SendOutput(v1::OutputChunk chunk) {
  v1::WorkerResponse response;
  *response.mutable_output() = std::move(chunk);
  Send(response);
}

// Leaves without running destructors: a faulted driver may hang or crash in them.
[[noreturn]] void Fail(v1::VariantResult::Status status, absl::string_view message) {
  v1::WorkerResponse response;
  response.mutable_fault()->set_status(status);
  response.mutable_fault()->set_message(ValidUtf8(message));
  Send(response);
  std::_Exit(1);
}

[[noreturn]] void FailMeasuring(const absl::Status& error) {
  const std::string cause = WithMemoryAdvice(error);
  if (absl::IsUnavailable(error) || absl::IsResourceExhausted(error))
    Fail(v1::VariantResult::UNAVAILABLE, cause);
  Fail(v1::VariantResult::FAULTED,
       cause + "; check the kernel's indices against its buffers' counts");
}

absl::Status MoveIn(const std::filesystem::path& folder, absl::string_view flag) {
  // A kernel's fault on a CPU device is an ordinary event, and a dump would hold all its buffers.
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  // If the host runs out of memory, this process is the one to go.
  const Descriptor score(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
  WriteAll(score.get(), "1000").IgnoreError();
  if (chdir(folder.c_str()) != 0) return SystemError("cannot enter " + folder.string());
  if (flag.empty()) return absl::OkStatus();
  return Confine(folder, flag == kConfineCountingFlag ? Privilege::kCounters : Privilege::kNone);
}

class Worker {
 public:
  explicit Worker(const std::filesystem::path& folder) : disk_(folder / "programs") {}

  absl::Status Handle(const v1::WorkerRequest& request) {
    if (request.has_attach()) {
      ASSIGN_OR_RETURN(const Descriptor descriptor, ReceiveDescriptor(kWorkerChannel));
      ASSIGN_OR_RETURN(MappedFile file, MappedFile::Map(descriptor));
      data_.Attach(request.attach(), std::move(file));
      return absl::OkStatus();
    }
    v1::WorkerResponse response;
    if (request.has_plan()) {
      ASSIGN_OR_RETURN(*response.mutable_result(), Run(request.plan(), std::exchange(data_, {})));
    } else if (request.has_probe()) {
      host();  // NVML starts beside the drivers, which the job will need next.
      *response.mutable_surroundings() = ReadSurroundings(request.probe());
    } else {
      *response.mutable_discovery() = Describe(host());
    }
    Send(response);
    return absl::OkStatus();
  }

 private:
  // Only when it is needed, since a fresh start times the drivers' own.
  Host& host() {
    if (!host_) host_ = DiscoverHost();
    return *host_;
  }

  absl::StatusOr<v1::Result> Run(const v1::Plan& plan, HostData data) {
    if (plan.has_cached_start()) return TimeFreshStart(plan, data, disk_, SendActivity);
    if (!device_) device_.emplace(host(), plan.device(), disk_);
    if (plan.settings().list_kernels()) return ListKernels(plan, *device_, SendActivity);
    return Measure(plan, data, *device_, SendActivity, SendOutput);
  }

  DiskCache disk_;
  HostData data_;  // For the next plan.
  std::optional<Host> host_;
  std::optional<WarmDevice> device_;
};

[[noreturn]] void Serve(absl::string_view flag) {
  const std::filesystem::path folder = Getenv("HOME");
  if (const absl::Status status = MoveIn(folder, flag); !status.ok())
    Fail(v1::VariantResult::UNAVAILABLE, status.message());
  Worker worker(folder);
  for (v1::WorkerRequest request; ReceiveMessage(kWorkerChannel, request, nullptr).ok();) {
    if (const absl::Status status = worker.Handle(request); !status.ok()) FailMeasuring(status);
  }
  std::_Exit(0);
}

}  // namespace
}  // namespace gpucmp

int main(int argc, char** argv) {
  int type = 0;
  socklen_t size = sizeof type;
  if (getsockopt(gpucmp::kWorkerChannel, SOL_SOCKET, SO_TYPE, &type, &size) != 0) {
    std::fputs("gpucmp-worker is started by gpucmpd; use gpucmp\n", stderr);
    return 2;
  }
  gpucmp::Serve(argc > 1 ? argv[1] : "");
}
