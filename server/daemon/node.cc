#include "server/daemon/node.h"

#include <condition_variable>
#include <future>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/device_selection.h"
#include "common/hash.h"
#include "common/job/builtins.h"
#include "common/job/limits.h"
#include "common/lack_of_memory.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "common/text.h"
#include "common/units.h"
#include "common/version.h"
#include "server/daemon/planner/planner.h"
#include "server/daemon/planner/toolkits.h"
#include "server/daemon/request_check.h"
#include "server/daemon/survey.h"

namespace gpucmp {
namespace {

constexpr size_t kLongestReason = 100;

// What all results of one request have in common.
v1::Result Record(const v1::Job& job, const std::string& known_job, const std::string& host,
                  const Policy& policy) {
  v1::Result record;
  record.set_job(job.name());
  record.set_host(host);
  record.set_job_digest(HashName(job));
  if (record.job_digest() != known_job) *record.mutable_definition() = job;
  record.set_gpucmp_version(Version());
  record.set_started(absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone()));
  record.set_sandboxed(policy.no_sandbox.empty());
  return record;
}

absl::StatusOr<std::vector<v1::Device>> DevicesFor(const v1::BenchmarkRequest& request,
                                                   const v1::Inventory& inventory) {
  if (request.device_uuids().empty()) {
    auto chosen = SelectDevices(inventory, request.device(), request.every_gpu());
    // From this call, NotFound asks for data files.
    return chosen.ok() ? chosen : absl::FailedPreconditionError(chosen.status().message());
  }
  std::vector<v1::Device> devices;
  std::ranges::copy_if(inventory.devices(), std::back_inserter(devices),
                       [&](const v1::Device& device) {
                         return std::ranges::contains(request.device_uuids(), device.uuid());
                       });
  if (std::ssize(devices) == request.device_uuids_size()) return devices;
  return absl::FailedPreconditionError("this host lacks one of the devices that were asked for");
}

v1::Failure::Obstacle ObstacleOf(const absl::Status& status, v1::DeviceStatus::State state) {
  if (state == v1::DeviceStatus::QUARANTINED) return v1::Failure::LOST;
  if (absl::IsDeadlineExceeded(status) || absl::IsResourceExhausted(status))
    return v1::Failure::BUSY;
  return state == v1::DeviceStatus::DRAINING || state == v1::DeviceStatus::DRAINED
             ? v1::Failure::DRAINED
             : v1::Failure::OBSTACLE_UNSPECIFIED;
}

absl::Status EmitOutputs(const Order& order, const std::string& host, const Caller& caller,
                         const Node::Emit& emit) {
  return order.cargo.outputs.Replay([&](v1::OutputChunk chunk) {
    chunk.set_host(host);
    chunk.set_device(order.plan.device().index());
    v1::BenchmarkResponse response;
    *response.mutable_output() = std::move(chunk);
    emit(std::move(response));
    return !caller.gone();
  });
}

}  // namespace

Node::Node(std::string host, Policy policy)
    : host_(std::move(host)),
      policy_(std::move(policy)),
      spares_(policy_.cache_folder),
      housekeeping_([this](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        for (std::condition_variable_any sleep; !stop.stop_requested(); Tidy())
          sleep.wait_for(lock, stop, std::chrono::milliseconds(200), [] { return false; });
      }) {}

absl::StatusOr<std::unique_lock<std::timed_mutex>> Node::LockSurvey(const Caller& caller) {
  std::unique_lock lock(survey_mutex_, std::defer_lock);
  while (!lock.try_lock_for(std::chrono::milliseconds(50))) {
    if (caller.gone()) return absl::CancelledError("cancelled");
  }
  return lock;
}

absl::StatusOr<v1::Inventory> Node::Inventory(const Caller& caller) {
  ASSIGN_OR_RETURN(const auto surveying, LockSurvey(caller));
  if (inventory_) return *inventory_;
  ASSIGN_OR_RETURN(Survey survey,
                   SurveyHost(spares_, TenantFor(caller.user, false), policy_, caller));
  v1::Inventory& inventory = survey.inventory;
  inventory.set_host(host_);
  inventory.set_gpucmp_version(Version());
  inventory.set_no_sandbox(policy_.no_sandbox);
  const std::scoped_lock lock(mutex_);
  for (const v1::Device& device : inventory.devices()) {
    std::unique_ptr<DeviceRunner>& runner = runners_[device.uuid()];
    if (runner != nullptr) continue;
    runner =
        std::make_unique<DeviceRunner>(device, survey.partitions.contains(device.uuid()), policy_);
    for (const std::string& reason : all_drained_for_) runner->SetDrained(reason, true);
  }
  if (!inventory.devices().empty() && inventory.unusable_gpu().empty()) inventory_ = inventory;
  return inventory;
}

std::string Node::TenantFor(const User& user, bool submitted) const {
  // A private daemon has one user, whom a second worker would only cost time and memory.
  const bool alone = policy_.role != Policy::Role::kService && user.owner;
  return submitted || alone ? user.key : kBuiltinTenant;
}

absl::StatusOr<std::vector<Order>> Node::Plan(const v1::BenchmarkRequest& request,
                                              const v1::Job& job, const Caller& caller) {
  ASSIGN_OR_RETURN(const v1::Inventory inventory, Inventory(caller));
  ASSIGN_OR_RETURN(const std::vector<v1::Device> devices, DevicesFor(request, inventory));
  std::vector<Order> orders;
  for (const v1::Device& device : devices) {
    const auto share = static_cast<uint64_t>(policy_.job_memory_share *
                                             static_cast<double>(device.memory_bytes()));
    Order& order = orders.emplace_back();
    ASSIGN_OR_RETURN(order.plan,
                     PlanJob(job, {request.set().begin(), request.set().end()}, request.settings(),
                             device, std::min(share, policy_.job_memory_bytes)));
    if (OutputBytes(order.plan) > policy_.data_bytes) {
      return absl::ResourceExhaustedError(absl::StrCat(
          "this daemon sends at most ", FormatBytes(static_cast<double>(policy_.data_bytes)),
          " of a job's outputs (--data-space)"));
    }
    ASSIGN_OR_RETURN(order.cargo.files, data_.Get(caller.user, order.plan));
    order.job = job.name();
    order.submitted = request.has_job();
    order.tenant =
        request.health_check() ? kBuiltinTenant : TenantFor(caller.user, order.submitted);
    order.wait_s = request.has_wait_s() ? request.wait_s() : limits::kDefaultWaitS;
  }
  return orders;
}

absl::Status Node::Benchmark(const v1::BenchmarkRequest& request, const Caller& caller,
                             const Emit& emit) {
  const Stopwatch stopwatch;
  RETURN_IF_ERROR(CheckRequest(request, caller.user, policy_));
  ASSIGN_OR_RETURN(v1::Job job, request.has_job() ? request.job() : LoadBuiltin(request.builtin()));
  ASSIGN_OR_RETURN(
      job, WithToolkits(std::move(job), {request.toolkits().begin(), request.toolkits().end()}));
  ASSIGN_OR_RETURN(std::vector<Order> orders, Plan(request, job, caller));
  if (const auto surveying = LockSurvey(caller); surveying.ok())
    RunnerOf(orders[0].plan.device()).Adopt(spares_);

  const v1::Result record = Record(job, request.known_job(), host_, policy_);
  std::mutex emitting;
  const auto run = [&](Order& order) {
    const v1::Device& device = order.plan.device();
    absl::StatusOr<v1::Result> result = RunnerOf(device).Run(order, caller);
    // A sound device has room for the health check, unless another program holds its memory.
    if (request.health_check() && result.ok() &&
        std::ranges::any_of(result->variants(), LacksMemory))
      result = absl::ResourceExhaustedError("too little of its memory is free");
    const std::scoped_lock lock(emitting);
    if (result.ok()) {
      const absl::Status sent = EmitOutputs(order, host_, caller, emit);
      if (!sent.ok()) result = sent;
    }
    v1::BenchmarkResponse response;
    if (result.ok()) {
      result->MergeFrom(record);
      result->mutable_elapsed()->set_daemon_ns(stopwatch.Nanoseconds());
      *response.mutable_result() = *std::move(result);
    } else {
      v1::Failure& failure = *response.mutable_failure();
      failure.set_job(job.name());
      failure.set_kind(v1::Failure::INCOMPLETE);
      failure.set_obstacle(ObstacleOf(result.status(), RunnerOf(device).Status({}).state()));
      failure.set_host(host_);
      failure.set_device_uuid(device.uuid());
      failure.set_message(ValidUtf8(absl::StrCat(host_, ", device ", device.index(), " (",
                                                 device.name(), "): ", result.status().message())));
    }
    emit(std::move(response));
  };
  std::vector<std::future<void>> others;
  for (size_t i = 1; i < orders.size(); ++i) {
    others.push_back(std::async(std::launch::async, run, std::ref(orders[i])));
  }
  run(orders[0]);
  return absl::OkStatus();
}

v1::GetStatusResponse Node::Status(const User& viewer) const {
  v1::GetStatusResponse status;
  status.set_host(host_);
  status.set_user(viewer.name);
  for (const DeviceRunner* runner : Runners()) *status.add_devices() = runner->Status(viewer);
  std::ranges::sort(*status.mutable_devices(), {}, &v1::DeviceStatus::index);
  return status;
}

absl::StatusOr<std::vector<DeviceRunner*>> Node::NoteDrain(const std::string& selector,
                                                           const std::string& reason, bool drained,
                                                           const Caller& caller) {
  if (reason.size() > kLongestReason) {
    return absl::InvalidArgumentError(
        absl::StrCat("--for takes at most ", kLongestReason, " bytes"));
  }
  // A host whose drivers are broken must be drained too, to mend them.
  const absl::StatusOr<v1::Inventory> inventory = Inventory(caller);
  if (selector.empty()) {
    mutex_.lock();
    all_drained_for_.erase(reason);
    if (drained) all_drained_for_.insert(reason);
    mutex_.unlock();
    return Runners();
  }
  RETURN_IF_ERROR(inventory.status());
  ASSIGN_OR_RETURN(const auto devices, SelectDevices(*inventory, selector, false));
  std::vector<DeviceRunner*> runners;
  runners.reserve(devices.size());
  for (const v1::Device& device : devices) runners.push_back(&RunnerOf(device));
  return runners;
}

absl::Status Node::Drain(const v1::DrainRequest& request, const Caller& caller) {
  ASSIGN_OR_RETURN(const auto runners, NoteDrain(request.device(), request.reason(), true, caller));
  for (DeviceRunner* runner : runners) runner->SetDrained(request.reason(), true);
  if (const auto surveying = LockSurvey(caller); surveying.ok()) spares_.Keep(0);
  absl::Status status;
  for (DeviceRunner* runner : runners) {
    while (runner->Status({}).state() == v1::DeviceStatus::DRAINING) {
      if (caller.gone()) return absl::CancelledError("cancelled");
      runner->Tidy();
      absl::SleepFor(absl::Milliseconds(5));
    }
    const v1::DeviceStatus device = runner->Status({});
    if (device.state() == v1::DeviceStatus::DRAINED) continue;
    status.Update(absl::FailedPreconditionError(
        absl::StrCat("device ", device.index(), " is ",
                     device.refusal().empty() ? "in use again" : device.refusal())));
  }
  return status;
}

absl::StatusOr<v1::ResumeResponse> Node::Resume(const v1::ResumeRequest& request,
                                                const Caller& caller) {
  ASSIGN_OR_RETURN(const auto runners,
                   NoteDrain(request.device(), request.reason(), false, caller));
  std::set<std::string> others;
  for (DeviceRunner* runner : runners) others.merge(runner->SetDrained(request.reason(), false));
  v1::ResumeResponse response;
  response.mutable_reasons()->Add(others.begin(), others.end());
  return response;
}

DeviceRunner& Node::RunnerOf(const v1::Device& device) {
  const std::scoped_lock lock(mutex_);
  return *runners_.at(device.uuid());
}

std::vector<DeviceRunner*> Node::Runners() const {
  const std::scoped_lock lock(mutex_);
  return {std::from_range, runners_ | std::views::values |
                               std::views::transform(&std::unique_ptr<DeviceRunner>::get)};
}

void Node::Tidy() {
  data_.Expire();
  for (DeviceRunner* runner : Runners()) runner->Tidy();
  if (const std::unique_lock surveying(survey_mutex_, std::try_to_lock); surveying)
    spares_.RetireIdle(policy_.release_after_s);
}

}  // namespace gpucmp
