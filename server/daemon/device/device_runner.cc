#include "server/daemon/device/device_runner.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "common/plan.h"
#include "common/stats/summary.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "common/units.h"
#include "server/daemon/device/fresh_starts.h"
#include "server/daemon/device/supervision.h"
#include "server/explain/explain.h"

namespace gpucmp {
namespace {

using Quiet = DeviceLock::Quiet;

// Each holds over a gigabyte of a GPU's memory.
constexpr size_t kWarmWorkers = 3;
// With NVIDIA's drivers a worker grows by about 4 KiB a job, which only a new process gives back.
constexpr int kPlansOfWorker = 2000;
// A desktop at rest stays below this. The measuring loop notices what lighter load does.
constexpr uint32_t kBusyPercent = 10;
// How long one turn waits on a loaded device before the next job gets to try.
constexpr double kTryS = 0.1;

// There a kernel's fault or hang reaches other programs.
absl::Status CheckExposure(const v1::Surroundings& surroundings, const Policy& policy) {
  const auto refuse = [](const char* state, const char* flag) {
    return absl::PermissionDeniedError(
        absl::StrCat("it ", state, ", where a bad kernel can harm other programs, so it runs only ",
                     "built-in jobs unless gpucmpd is started with ", flag));
  };
  if (surroundings.mps() && !policy.allow_mps) return refuse("is under MPS", "--allow-mps");
  if (surroundings.display() && !policy.allow_display)
    return refuse("drives a display", "--allow-display");
  return absl::OkStatus();
}

bool Disturbed(const v1::Result& result) {
  return result.conditions().state() == v1::Conditions::DISTURBED;
}

absl::Status Busy(const Order& order, absl::string_view why) {
  return absl::DeadlineExceededError(
      absl::StrCat("busy for ", FormatSeconds(order.wait_s), ": ", why, "; --wait allows longer"));
}

// What a turn has shown of other load, given what was known before it. Rounds notice load by
// themselves. A job without any may have hidden it from NVML, and is trusted only once in a row.
Quiet QuietAfter(Quiet before, const absl::StatusOr<v1::Result>& result) {
  if (before == Quiet::kUnknown || (result.ok() && Disturbed(*result))) return Quiet::kUnknown;
  if (result.ok() && !result->rounds().empty()) return Quiet::kSeen;
  return before == Quiet::kSeen ? Quiet::kAssumed : Quiet::kUnknown;
}

}  // namespace

absl::StatusOr<v1::Result> DeviceRunner::Run(Order& order, const Caller& caller) {
  RETURN_IF_ERROR(Refusal());
  ASSIGN_OR_RETURN(const auto ticket, queue_.Join(caller.user, order.job));
  const auto take_turn = [&]() -> absl::StatusOr<Turn> {
    int told = 0;
    RETURN_IF_ERROR(ticket->AwaitTurn([&](int ahead) {
      if (std::exchange(told, ahead) != ahead)
        caller.waiting(absl::StrCat("waiting for ", Plural(ahead, "other job")));
      return caller.gone() ? absl::CancelledError("cancelled") : Refusal();
    }));
    return TakeTurn(order, caller);
  };
  std::optional<v1::Result> disturbed;
  std::optional<Stopwatch> waiting;
  for (;; ticket->Yield()) {
    absl::StatusOr<Turn> turn = take_turn();
    if (!turn.ok()) return disturbed ? absl::StatusOr<v1::Result>(*disturbed) : turn.status();
    if (turn->result) {
      // Load that began in mid-run gets one more chance to end.
      if (disturbed || !Disturbed(*turn->result) || !turn->load_known || order.wait_s == 0 ||
          order.plan.settings().anyway()) {
        return *std::move(turn->result);
      }
      disturbed = std::move(turn->result);
      continue;
    }
    if (!waiting) waiting.emplace();
    if (waiting->Seconds() >= order.wait_s) {
      if (disturbed) return *disturbed;
      return Busy(order, turn->busy);
    }
    caller.waiting(absl::StrCat("waiting for a quiet device: ", turn->busy));
  }
}

// The job keeps its turn meanwhile, or each daemon's job would cost the whole queue its place.
absl::StatusOr<DeviceLock> DeviceRunner::AwaitOtherDaemons(const Order& order,
                                                           const Caller& caller) {
  constexpr const char* kWhy = "another gpucmpd is measuring on it";
  const Stopwatch stopwatch;
  const auto check = [&] { return caller.gone() ? absl::CancelledError("cancelled") : Refusal(); };
  ASSIGN_OR_RETURN(DeviceLock lock, DeviceLock::Open(device_.uuid()));
  const bool got = lock.Acquire([&] {
    if (!kept_off_.exchange(true))
      caller.waiting(absl::StrCat("waiting for a quiet device: ", kWhy));
    return check().ok() && stopwatch.Seconds() < std::max(order.wait_s, kTryS);
  });
  // Before the last look for a drain, so that no drain ends between that and the job.
  if (got && policy_.role == Policy::Role::kPrivate && !presence_) {
    ASSIGN_OR_RETURN(presence_, DeviceLock::Open(device_.uuid()));
    presence_->Hold(DeviceLock::kPresent);
  }
  RETURN_IF_ERROR(check());
  if (!got) return Busy(order, kWhy);
  return lock;
}

absl::StatusOr<DeviceRunner::Turn> DeviceRunner::TakeTurn(Order& order, const Caller& caller) {
  const std::scoped_lock hold(pool_mutex_);
  const absl::Cleanup leave = [this] { kept_off_ = false; };
  ASSIGN_OR_RETURN(DeviceLock lock, AwaitOtherDaemons(order, caller));
  kept_off_ = false;
  Turn turn;
  const WorkerSpec spec{order.tenant, partition_ ? device_.uuid() : "", policy_.no_sandbox.empty()};
  const Quiet mark = lock.RecentMark();
  const bool quiet = mark != Quiet::kUnknown;
  ASSIGN_OR_RETURN(const v1::Surroundings surroundings, Probe(spec, quiet, caller));
  if (order.submitted && (policy_.shared || !caller.user.owner))
    RETURN_IF_ERROR(CheckExposure(surroundings, policy_));
  const uint32_t load = quiet ? 0 : surroundings.utilization_percent();
  if (surroundings.occupied()) {
    // The context may be one of ours, from before the mode was set.
    pool_.Keep(0);
    turn.busy = "it allows one process, and has one";
  } else if (load > kBusyPercent && !order.plan.settings().anyway()) {
    turn.busy = absl::StrCat("other programs use ", load, "% of it (--anyway measures regardless)");
  }
  if (!turn.busy.empty()) {
    kept_off_ = true;
    absl::SleepFor(absl::Seconds(kTryS));
    return turn;
  }

  order.plan.set_in_turn(surroundings.exclusive());
  absl::StatusOr<v1::Result> result = Measure(order, spec, caller);
  lock.Mark(QuietAfter(!quiet && load <= kBusyPercent ? Quiet::kSeen : mark, result));
  ASSIGN_OR_RETURN(turn.result, std::move(result));
  if (load > kBusyPercent) {
    turn.result->mutable_conditions()->set_foreign_load_percent(load);
    Summarize(*turn.result);
  }
  turn.load_known = surroundings.has_utilization_percent();
  return turn;
}

absl::StatusOr<v1::Surroundings> DeviceRunner::Probe(const WorkerSpec& spec, bool quiet,
                                                     const Caller& caller) {
  // Between jobs that follow each other the load says nothing, and modes seldom change.
  if (quiet && reading_ && reading_->spec == spec && reading_->age.Seconds() < 2 &&
      !reading_->surroundings.exclusive()) {
    return reading_->surroundings;
  }
  v1::WorkerRequest request;
  request.set_probe(device_.uuid());
  while (true) {
    ASSIGN_OR_RETURN(WorkerProcess * worker, GetWorker(spec, caller));
    const bool fresh = !worker->has_answered();
    const absl::StatusOr<v1::WorkerResponse> response = Ask(*worker, request, caller);
    if (response.ok()) {
      if (device_.kind() == v1::Device::CPU) worker->Suspend();
      return reading_.emplace(Reading{spec, response->surroundings(), {}}).surroundings;
    }
    pool_.Retire(worker);
    ++lost_workers_;
    // One that is not fresh has died while it was idle.
    if (fresh || absl::IsCancelled(response.status())) return response.status();
    RETURN_IF_ERROR(Refusal());
  }
}

absl::StatusOr<v1::Result> DeviceRunner::Measure(Order& order, const WorkerSpec& spec,
                                                 const Caller& caller) {
  const Stopwatch turn;
  absl::StatusOr<v1::Result> result = RunUntilDone(order.plan, order.cargo, spec, turn, caller);
  if (order.plan.in_turn()) pool_.Keep(0);
  if (result.ok() && order.plan.settings().explain())
    RETURN_IF_ERROR(AddCauses(order, spec, turn, caller, *result));
  if (!result.ok() || !order.plan.settings().fresh_processes()) return result;
  const auto run_fresh = [&](v1::Plan& plan) {
    WorkerSpec fresh = spec;
    fresh.cached_start = plan.cached_start();
    return RunUntilDone(plan, order.cargo, fresh, turn, caller);
  };
  RETURN_IF_ERROR(AddFreshStarts(order.plan, run_fresh, caller, *result));
  return result;
}

absl::Status DeviceRunner::AddCauses(Order& order, const WorkerSpec& spec, const Stopwatch& turn,
                                     const Caller& caller, v1::Result& result) {
  Caller quiet = caller;
  quiet.progress = [](const std::string&) {};
  const auto run = [&](v1::Plan& plan, const std::string& doing) {
    caller.progress(doing);
    WorkerSpec own = spec;
    own.profiling = Profiles(plan);
    own.privileged = own.profiling && caller.user.admin;
    absl::StatusOr<v1::Result> rerun = RunUntilDone(plan, order.cargo, own, turn, quiet);
    if (plan.in_turn()) pool_.Keep(0);
    return rerun;
  };
  return Explain(order.plan, run, result);
}

absl::StatusOr<v1::Result> DeviceRunner::RunUntilDone(v1::Plan& plan, Cargo& cargo,
                                                      const WorkerSpec& spec, const Stopwatch& turn,
                                                      const Caller& caller) {
  while (std::ranges::any_of(plan.variants(), Runnable, &v1::VariantPlan::outcome)) {
    if (pool_.stuck_pid() != 0) {
      RuleOutRest(plan, v1::VariantResult::UNAVAILABLE, Refusal().message());
      break;
    }
    ASSIGN_OR_RETURN(WorkerProcess * worker,
                     spec.cached_start ? pool_.Get(spec) : GetWorker(spec, caller));
    absl::StatusOr<std::optional<v1::Result>> result =
        Supervise(*worker, plan, cargo, policy_, turn, caller);
    if (result.ok() && result->has_value()) {
      if (device_.kind() == v1::Device::CPU) worker->Suspend();
      for (const auto& [name, value] : worker->environment())
        (*(*result)->mutable_environment())[name] = ValidUtf8(value);
      if (spec.cached_start || worker->plans() >= kPlansOfWorker) pool_.Retire(worker);
      return **std::move(result);
    }
    pool_.Retire(worker);
    ++lost_workers_;
    RETURN_IF_ERROR(result.status());
  }
  if (plan.settings().send_outputs()) cargo.outputs = {};
  v1::Result result = StartResult(plan);
  Summarize(result);
  return result;
}

absl::StatusOr<WorkerProcess*> DeviceRunner::GetWorker(const WorkerSpec& spec,
                                                       const Caller& caller) {
  ASSIGN_OR_RETURN(WorkerProcess * worker, pool_.Get(spec));
  if (!worker->has_answered()) caller.progress("starting the drivers");
  // The oldest goes while a new one starts.
  pool_.Keep(kWarmWorkers);
  return worker;
}

absl::Status DeviceRunner::Refusal() const {
  if (const pid_t pid = pool_.stuck_pid(); pid != 0) {
    return absl::FailedPreconditionError(absl::StrCat(
        "in quarantine, because worker ", pid, " cannot be killed; look for errors of the driver ",
        "in dmesg, and reset the GPU or restart the host"));
  }
  if (const std::scoped_lock hold(drain_mutex_); !drained_for_.empty()) {
    return absl::FailedPreconditionError(
        drained_for_.contains("") ? "drained; an administrator's gpucmp resume undoes that"
                                  : "drained for " + absl::StrJoin(drained_for_, ", "));
  }
  if (policy_.role == Policy::Role::kPrivate && Shows(DeviceLock::kDrain)) {
    return absl::FailedPreconditionError(
        "drained by this host's gpucmpd; an administrator's gpucmp resume --on that daemon undoes "
        "that");
  }
  return absl::OkStatus();
}

bool DeviceRunner::Shows(DeviceLock::Sign sign) const {
  const absl::StatusOr<DeviceLock> lock = DeviceLock::Open(device_.uuid());
  return lock.ok() && lock->HeldElsewhere(sign);
}

void DeviceRunner::Adopt(WorkerPool& spares) {
  if (spares.size() == 0) return;
  if (const std::unique_lock hold(pool_mutex_, std::chrono::milliseconds(5)); hold)
    pool_.Adopt(spares);
}

std::set<std::string> DeviceRunner::SetDrained(const std::string& reason, bool drained) {
  const std::scoped_lock hold(drain_mutex_);
  drained_for_.erase(reason);
  if (drained) drained_for_.insert(reason);
  if (drained_for_.empty() || policy_.role != Policy::Role::kService) {
    drain_lock_.reset();
  } else if (absl::StatusOr<DeviceLock> lock = DeviceLock::Open(device_.uuid()); lock.ok()) {
    // Where the lock cannot be opened, private daemons cannot use the device anyway.
    lock->Hold(DeviceLock::kDrain);
    drain_lock_ = *std::move(lock);
  }
  return drained_for_;
}

void DeviceRunner::Tidy() {
  const std::unique_lock hold(pool_mutex_, std::try_to_lock);
  if (!hold) return;
  if (pool_.size() > 0) pool_.RetireIdle(Refusal().ok() ? policy_.release_after_s : 0);
  if (pool_.size() == 0) presence_.reset();
}

v1::DeviceStatus DeviceRunner::Status(const User& viewer) const {
  v1::DeviceStatus status;
  status.set_index(device_.index());
  status.set_name(device_.name());
  status.set_uuid(device_.uuid());
  status.set_refusal(std::string(Refusal().message()));
  for (v1::QueuedJob& job : queue_.Jobs(viewer)) *status.add_jobs() = std::move(job);
  status.set_workers(pool_.size());
  status.set_lost_workers(lost_workers_);
  const bool running = !status.jobs().empty();
  if (running && kept_off_) status.mutable_jobs(0)->set_running(false);
  if (pool_.stuck_pid() != 0) {
    status.set_state(v1::DeviceStatus::QUARANTINED);
  } else if (status.refusal().empty()) {
    status.set_state(running ? v1::DeviceStatus::RUNNING : v1::DeviceStatus::IDLE);
  } else {
    const bool held = running || status.workers() > 0 ||
                      (policy_.role == Policy::Role::kService && Shows(DeviceLock::kPresent));
    status.set_state(held ? v1::DeviceStatus::DRAINING : v1::DeviceStatus::DRAINED);
  }
  return status;
}

}  // namespace gpucmp
