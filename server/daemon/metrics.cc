#include "server/daemon/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/exposer.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>

#include <algorithm>
#include <array>
#include <functional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/job/health_check.h"
#include "common/job/suite.h"
#include "common/stats/verdict.h"
#include "common/status_macros.h"
#include "common/version.h"

namespace gpucmp {
namespace {

using Counters = prometheus::Family<prometheus::Counter>;
using Gauges = prometheus::Family<prometheus::Gauge>;
using absl::AsciiStrToLower;
using prometheus::Registry;

constexpr std::array kOutcomes = {"ok",      "wrong",      "build_failed", "invalid",
                                  "faulted", "timed_out",  "unavailable",  "busy",
                                  "drained", "incomplete", "refused"};
constexpr std::array kOrigins = {v1::ColdCosts::COMPILED, v1::ColdCosts::DISK_CACHE,
                                 v1::ColdCosts::MEMORY_CACHE};

Counters& AddCounters(Registry& registry, const std::string& name, const char* help) {
  return prometheus::BuildCounter().Name("gpucmp_" + name).Help(help).Register(registry);
}

Gauges& AddGauges(Registry& registry, const std::string& name, const char* help) {
  return prometheus::BuildGauge().Name("gpucmp_" + name).Help(help).Register(registry);
}

std::string OutcomeOf(const v1::Result& result) {
  bool wrong =
      std::ranges::any_of(result.comparisons(), std::bind_front(UnequalWork, std::cref(result)));
  for (const v1::VariantResult& variant : result.variants()) {
    if (variant.status() != v1::VariantResult::OK && variant.status() != v1::VariantResult::SKIPPED)
      return AsciiStrToLower(v1::VariantResult::Status_Name(variant.status()));
    wrong |= !variant.findings().empty();
  }
  return wrong ? "wrong" : "ok";
}

const char* OutcomeOf(const v1::Failure& failure) {
  if (failure.obstacle() == v1::Failure::BUSY) return "busy";
  return failure.obstacle() == v1::Failure::DRAINED ? "drained" : "incomplete";
}

// Any user can ask for a check, so one that alters its jobs, timing or limits does not count.
bool IsPlainCheck(const v1::BenchmarkRequest& request) {
  if (!request.health_check()) return false;
  v1::Settings plain;
  plain.set_max_time_s(health_check::kMaxTimeS);
  plain.set_timeout_s(health_check::kTimeoutS);
  const absl::StatusOr<std::vector<std::string>> jobs = JobsOf(health_check::kSuite);
  return request.set().empty() && request.toolkits().empty() &&
         request.settings().SerializeAsString() == plain.SerializeAsString() && jobs.ok() &&
         std::ranges::contains(*jobs, request.builtin());
}

// What the devices are doing at the moment of a scrape.
class DeviceGauges : public prometheus::Collectable {
 public:
  explicit DeviceGauges(const Node& node) : node_(node) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    Registry registry;
    Gauges& info = AddGauges(registry, "device_info", "The index and model of each device.");
    Gauges& states = AddGauges(registry, "device_state", "1 for the state that a device is in.");
    Gauges& queue = AddGauges(registry, "queue_jobs", "Jobs that run on a device or wait for it.");
    Gauges& workers = AddGauges(registry, "workers", "Worker processes that hold a device.");
    Counters& restarts = AddCounters(registry, "worker_restarts_total",
                                     "Workers lost to a fault, a time-out or a cancelled job.");
    const v1::GetStatusResponse status = node_.Status({});
    for (const v1::DeviceStatus& device : status.devices()) {
      const prometheus::Labels::value_type id{"device", device.uuid()};
      info.Add({id, {"index", absl::StrCat(device.index())}, {"model", device.name()}}).Set(1);
      queue.Add({id}).Set(device.jobs_size());
      workers.Add({id}).Set(device.workers());
      restarts.Add({id}).Increment(static_cast<double>(device.lost_workers()));
      for (int state = v1::DeviceStatus::IDLE; v1::DeviceStatus::State_IsValid(state); ++state) {
        states.Add({id, {"state", AsciiStrToLower(v1::DeviceStatus::State_Name(state))}})
            .Set(state == device.state() ? 1 : 0);
      }
    }
    return registry.Collect();
  }

 private:
  const Node& node_;
};

}  // namespace

struct Metrics::State {
  prometheus::Counter& Builds(v1::ColdCosts::BuildOrigin origin) const {
    return builds.Add({{"origin", AsciiStrToLower(v1::ColdCosts::BuildOrigin_Name(origin))}});
  }

  void RecordCheck(const v1::Result& result, bool sound) const {
    prometheus::Labels labels = {{"device", result.device().uuid()}, {"kernel", result.job()}};
    check_passed.Add(labels).Set(sound ? 1 : 0);
    check_time.Add(labels).SetToCurrentTime();
    for (const v1::VariantResult& variant : result.variants()) {
      labels["variant"] = variant.name();
      if (sound && variant.status() == v1::VariantResult::OK)
        check_seconds.Add(labels).Set(variant.median_ns() / 1e9);
    }
  }

  std::shared_ptr<Registry> registry = std::make_shared<Registry>();
  Counters& jobs = AddCounters(*registry, "jobs_total", "Jobs on a device, by how they ended.");
  Counters& builds =
      AddCounters(*registry, "programs_total", "Variants' programs, by where they came from.");
  Gauges& check_passed = AddGauges(*registry, "check_passed",
                                   "1 if the kernel ran and was right in the latest check.");
  Gauges& check_time =
      AddGauges(*registry, "check_timestamp_seconds", "When the latest check measured the kernel.");
  Gauges& check_seconds = AddGauges(*registry, "check_seconds",
                                    "The kernel's time in the latest check that it passed.");
  std::shared_ptr<DeviceGauges> devices;
  std::optional<prometheus::Exposer> exposer;  // Last, so that its threads end first.
};

absl::StatusOr<std::unique_ptr<Metrics>> Metrics::Serve(const Address& address, const Node& node) {
  // The library would not say why it cannot listen.
  RETURN_IF_ERROR(ListenTcp(address).status());
  auto state = std::make_unique<State>();
  AddGauges(*state->registry, "build_info", "The daemon's version.")
      .Add({{"version", Version()}})
      .Set(1);
  // A series that first appears at 1 would show no increase.
  for (const char* outcome : kOutcomes) state->jobs.Add({{"outcome", outcome}});
  for (const v1::ColdCosts::BuildOrigin origin : kOrigins) state->Builds(origin);
  state->devices = std::make_shared<DeviceGauges>(node);
  try {
    // A silent peer holds a thread, and the daemon's end, for as long as the time-out.
    prometheus::Exposer& exposer = state->exposer.emplace(std::vector<std::string>{
        "listening_ports", address.text, "num_threads", "4", "request_timeout_ms", "2000"});
    exposer.RegisterCollectable(state->registry);
    exposer.RegisterCollectable(state->devices);
  } catch (const std::exception&) {
    return absl::UnavailableError("cannot serve metrics on " + address.text +
                                  "; give an IPv4 address");
  }
  return std::unique_ptr<Metrics>(new Metrics(std::move(state)));
}

Metrics::Metrics(std::unique_ptr<State> state) : state_(std::move(state)) {}

Metrics::~Metrics() = default;

void Metrics::Observe(const v1::BenchmarkRequest& request, const v1::BenchmarkResponse& event) {
  if (event.has_failure()) state_->jobs.Add({{"outcome", OutcomeOf(event.failure())}}).Increment();
  if (!event.has_result()) return;
  const v1::Result& result = event.result();
  const std::string outcome = OutcomeOf(result);
  state_->jobs.Add({{"outcome", outcome}}).Increment();
  for (const v1::VariantResult& variant : result.variants()) {
    const v1::ColdCosts::BuildOrigin origin = variant.cold().build_origin();
    if (std::ranges::contains(kOrigins, origin)) state_->Builds(origin).Increment();
  }
  if (IsPlainCheck(request) && result.conditions().state() != v1::Conditions::DISTURBED)
    state_->RecordCheck(result, outcome == "ok");
}

void Metrics::ObserveRefusal() { state_->jobs.Add({{"outcome", "refused"}}).Increment(); }

}  // namespace gpucmp
