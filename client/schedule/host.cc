#include "client/schedule/host.h"

#include <algorithm>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/farm/interrupt.h"
#include "common/device_selection.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "common/text.h"
#include "common/units.h"

namespace gpucmp {

std::string LabelOf(const Point& point) {
  return absl::StrJoin(point, ",", absl::PairFormatter("="));
}

v1::Failure ForTask(const Work& work, size_t task, v1::Failure failure) {
  failure.set_job(work.submissions[work.JobOf(task)].job());
  failure.set_point(ValidUtf8(LabelOf(work.PointOf(task))));
  return failure;
}

bool Farm::Claim(const std::string& device) {
  const std::scoped_lock lock(mutex_);
  return claimed_.insert(device).second;
}

std::string Farm::KnownJob(size_t job) {
  const std::scoped_lock lock(mutex_);
  return digests_[job];
}

v1::Job* Farm::DefinitionOf(size_t job, v1::Result& result) {
  const std::scoped_lock lock(mutex_);
  if (result.has_definition()) {
    definitions_.try_emplace(result.job_digest(), std::move(*result.mutable_definition()));
    digests_[job] = result.job_digest();
  }
  const auto found = definitions_.find(result.job_digest());
  return found == definitions_.end() ? nullptr : &found->second;
}

// A host that took long to fail hangs, and would again.
absl::StatusOr<v1::Inventory> Host::Reach(int attempts) const {
  for (int attempt = 1;; ++attempt) {
    const Stopwatch stopwatch;
    absl::StatusOr<v1::ListDevicesResponse> response = daemon_.ListDevices();
    if (response.ok()) return std::move(*response->mutable_inventory());
    // Uneven pauses keep many hosts from coming back at once to the one that they are reached
    // through.
    const absl::Duration pause =
        absl::Milliseconds(200 + std::random_device()() % 200) * attempt * attempt;
    const bool shook_hands =
        daemon_.route().credentials != nullptr && absl::IsAborted(response.status());
    const bool hangs = stopwatch.Seconds() > 4 && !shook_hands;
    if (!IsTransportFailure(response.status()) || attempt == attempts || hangs ||
        daemon_.route().is_private() || Abandoned(pause))
      return response.status();
  }
}

absl::StatusOr<std::vector<Unit>> Host::Open() {
  if (Abandoned()) return absl::CancelledError("interrupted");
  ASSIGN_OR_RETURN(const v1::Inventory inventory, Reach(2));
  name_ = inventory.host();
  const v1::BenchmarkRequest& request = farm_.work.submissions[0].request;
  const bool any = request.every_gpu() || farm_.work.least_memory_bytes > 0;
  absl::StatusOr<std::vector<v1::Device>> chosen = SelectDevices(inventory, request.device(), any);
  gpu_lost_ = absl::IsFailedPrecondition(chosen.status()) && !inventory.unusable_gpu().empty();
  ASSIGN_OR_RETURN(std::vector<v1::Device> devices, std::move(chosen));
  std::erase_if(devices, [&](const v1::Device& device) {
    return device.memory_bytes() < farm_.work.least_memory_bytes;
  });
  if (devices.empty()) {
    return absl::NotFoundError(absl::StrCat(
        "no device has ", FormatBytes(static_cast<double>(farm_.work.least_memory_bytes)),
        " of memory"));
  }
  std::vector<Unit> units;
  for (const v1::Device& device : devices) {
    std::string key = DeviceKey(name_, device);
    if (farm_.Claim(key)) units.push_back({std::move(key), device.uuid(), device.memory_bytes()});
  }
  return units;
}

bool Host::Revive() const { return Reach(kAttempts).ok(); }

absl::Status Host::Call(const Spot& spot, const v1::BenchmarkRequest& request,
                        const std::function<bool(v1::BenchmarkResponse&)>& on_event) const {
  const std::vector<InputFile>& files = farm_.work.submissions[farm_.work.JobOf(spot.task)].files;
  absl::Status status = daemon_.Benchmark(request, on_event);
  if (!absl::IsNotFound(status) || files.empty()) return status;
  for (const InputFile& file : files) {
    v1::Progress progress;
    progress.set_text(
        ValidUtf8(absl::StrCat("sending ", file.path.filename().string(), ", ",
                               FormatBytes(static_cast<double>(file.values.size())))));
    farm_.sink.Tell(spot, progress);
    RETURN_IF_ERROR(daemon_.Upload(file.hash, file.values));
  }
  return daemon_.Benchmark(request, on_event);
}

Failures Host::Try(size_t task, std::span<const Unit> units, Manner manner, Take take) const {
  const size_t job = farm_.work.JobOf(task);
  v1::BenchmarkRequest request = farm_.work.submissions[job].request;
  for (const auto& [name, value] : farm_.work.PointOf(task)) (*request.mutable_set())[name] = value;
  request.set_known_job(farm_.KnownJob(job));
  if (!manner.waits_for_load) request.set_wait_s(0);
  std::map<std::string, std::string> open;  // Keys by UUID, until their answers come.
  for (const Unit& unit : units) open.emplace(*request.add_device_uuids() = unit.uuid, unit.key);

  Failures failures;
  const Spot anywhere{route_, task, ""};
  bool queued = false;
  absl::Status status = Call(anywhere, request, [&](v1::BenchmarkResponse& event) {
    if (event.has_progress()) {
      queued |= event.progress().waiting() && !manner.queues;
      if (!queued) farm_.sink.Tell(anywhere, event.progress());
    } else if (event.has_output()) {
      farm_.sink.Add(anywhere, event.output());
    } else if (event.has_failure()) {
      if (auto asked = open.extract(event.failure().device_uuid()))
        failures[asked.mapped()] = event.failure();
    } else if (v1::Result& result = *event.mutable_result();
               open.contains(result.device().uuid())) {
      v1::Job* const definition = farm_.DefinitionOf(job, result);
      if (definition == nullptr || result.variants().empty()) return true;
      result.unsafe_arena_set_allocated_definition(definition);
      take({route_, task, open.extract(result.device().uuid()).mapped()}, result);
      static_cast<void>(result.unsafe_arena_release_definition());
    }
    return !queued;
  });
  if (open.empty()) return failures;
  status.Update(
      absl::DataLossError(queued ? "other jobs have the device" : "the daemon gave no answer"));
  v1::Failure failure = FailureFor(status);
  if (queued) failure.set_obstacle(v1::Failure::BUSY);
  for (const auto& [uuid, key] : open) failures[key] = failure;
  return failures;
}

v1::Failure Host::FailureFor(const absl::Status& status) const {
  v1::Failure failure;
  failure.set_kind(absl::IsInvalidArgument(status) ? v1::Failure::BAD_INPUT
                                                   : v1::Failure::INCOMPLETE);
  failure.set_message(ValidUtf8(status.message()));
  failure.set_obstacle(absl::IsCancelled(status)    ? v1::Failure::INTERRUPTED
                       : IsTransportFailure(status) ? v1::Failure::UNREACHABLE
                       : gpu_lost_                  ? v1::Failure::LOST
                                                    : v1::Failure::OBSTACLE_UNSPECIFIED);
  const bool named = !name_.empty() && !IsTransportFailure(status);
  failure.set_host(named ? name_ : ValidUtf8(daemon_.route().host));
  return failure;
}

void Host::Fail(size_t task, const Unit& unit, v1::Failure failure) const {
  failure.set_device_uuid(unit.uuid);
  farm_.sink.Add({route_, task, unit.key}, ForTask(farm_.work, task, std::move(failure)));
}

}  // namespace gpucmp
