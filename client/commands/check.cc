#include <algorithm>

#include "client/commands/collector.h"
#include "client/commands/commands.h"
#include "client/commands/requests.h"
#include "client/farm/interrupt.h"
#include "client/report/console.h"
#include "client/report/health_line.h"
#include "common/environment.h"
#include "common/job/health_check.h"
#include "common/status_macros.h"

namespace gpucmp {
namespace {

constexpr double kDefaultThreshold = 0.05;

absl::StatusOr<Work> HealthWork(Options options) {
  options.jobs = {health_check::kSuite};
  ASSIGN_OR_RETURN(Work work, MakeWork(options));
  work.patient = false;
  for (Submission& submission : work.submissions) {
    submission.request.set_every_gpu(true);
    submission.request.set_health_check(true);
    submission.request.mutable_settings()->set_max_time_s(health_check::kMaxTimeS);
    submission.request.mutable_settings()->set_timeout_s(health_check::kTimeoutS);
  }
  return work;
}

// All results of the devices that seem slower.
std::vector<size_t> ResultsToRepeat(const FleetTable& fresh,
                                    const std::vector<DeviceCheck>& checks) {
  std::vector<size_t> results;
  for (const DeviceCheck& check : checks) {
    if (check.verdict != DeviceCheck::Verdict::kSlower) continue;
    for (const Reading& reading :
         std::ranges::find(fresh.devices(), check.key, &FleetDevice::key)->readings)
      results.push_back(reading.result);
  }
  return results;
}

}  // namespace

absl::StatusOr<Exit> CheckCommand(const Options& options) {
  ASSIGN_OR_RETURN(const std::optional<double> given, ParseThreshold(options.threshold));
  const double threshold = given.value_or(kDefaultThreshold);
  Gathered baseline(/*keep_all=*/false, std::nullopt);
  if (!options.baseline.empty()) RETURN_IF_ERROR(Gather(options.baseline, baseline));
  ASSIGN_OR_RETURN(const Work work, HealthWork(options));
  CatchInterrupts();
  Collector::Settings settings;
  settings.view = Collector::View::kNothing;
  Collector collector(work, std::move(settings));
  const FleetTable& fresh = collector.gathered().table();
  RunEverywhere(work, collector);
  std::vector<DeviceCheck> checks = CheckDevices(baseline.table(), fresh, threshold);
  if (const std::vector<size_t> again = ResultsToRepeat(fresh, checks); !again.empty()) {
    collector.Repeat(again);
    RunEverywhere(work, collector);
    checks = CheckDevices(baseline.table(), fresh, threshold);
  }
  const bool whole = options.device.empty() && Getenv("CUDA_VISIBLE_DEVICES").empty();
  const HealthLines lines =
      RenderHealth(collector.gathered(), checks,
                   options.baseline.empty() ? nullptr : &baseline.table(), whole, threshold);
  RETURN_IF_ERROR(Print(lines.text));
  return lines.exit;
}

}  // namespace gpucmp
