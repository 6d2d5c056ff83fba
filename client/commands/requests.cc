#include "client/commands/requests.h"

#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/commands/job_bounds.h"
#include "common/job/job_file.h"
#include "common/job/limits.h"
#include "common/job/number.h"
#include "common/job/suite.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "common/units.h"

namespace gpucmp {
namespace {

constexpr size_t kMostCalls = 10'000'000;

absl::Status SetJob(const std::string& name, const Options& options, Submission& submission) {
  v1::BenchmarkRequest& request = submission.request;
  if (IsBuiltinName(name)) {
    request.set_builtin(ValidUtf8(name));
    return absl::OkStatus();
  }
  std::filesystem::path path = name;
  if (std::error_code ignored; is_directory(path, ignored)) path /= "job.toml";
  if (KindOfSource(path).first != v1::API_UNSPECIFIED) {
    return absl::InvalidArgumentError(absl::StrCat(
        name,
        " is a kernel's source; run takes a job file that names it, which gpucmp init writes"));
  }
  const PathCheck bounds = BoundsOf(path, options);
  ASSIGN_OR_RETURN(*request.mutable_job(), LoadJobFile(path, ReaderWithin(bounds)));
  ASSIGN_OR_RETURN(submission.files, OpenInputFiles(*request.mutable_job(), bounds));
  if (request.ByteSizeLong() <= limits::kRequestBytes) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(path.string(), ": with each variant's source and headers, a job takes at most ",
                   FormatBytes(limits::kRequestBytes)));
}

}  // namespace

absl::StatusOr<v1::BenchmarkRequest> RequestWithoutJob(const Options& options) {
  v1::BenchmarkRequest request;
  for (const std::string& assignment : options.set) {
    const std::pair<std::string, std::string> sides =
        absl::StrSplit(ValidUtf8(assignment), absl::MaxSplits('=', 1));
    if (sides.first.empty() || sides.second.empty()) {
      return absl::InvalidArgumentError(
          absl::StrCat("--set takes NAME=VALUE, such as n=1e6, not ", Quote(assignment)));
    }
    (*request.mutable_set())[std::string(absl::StripAsciiWhitespace(sides.first))] = sides.second;
  }
  request.set_device(ValidUtf8(options.device));
  request.set_every_gpu(!options.targets.on.empty() || options.spread);
  v1::Settings& settings = *request.mutable_settings();
  if (options.cache == "warm") settings.set_cache(v1::Settings::WARM);
  settings.set_anyway(options.anyway);
  settings.set_fresh_processes(options.cold);
  settings.set_send_outputs(!options.save_outputs.empty());
  settings.set_explain(options.explain);
  settings.set_send_code(!options.dump.empty());
  for (const std::string& version : options.toolkits) request.add_toolkits(ValidUtf8(version));
  for (const auto& [text, flag, set] :
       {std::tuple{&options.timeout, "--timeout", &v1::Settings::set_timeout_s},
        {&options.max_time, "--max-time", &v1::Settings::set_max_time_s},
        {&options.build_timeout, "--build-timeout", &v1::Settings::set_build_timeout_s}}) {
    if (text->empty()) continue;
    ASSIGN_OR_RETURN(const double seconds, ParseSeconds(*text, flag));
    (settings.*set)(seconds);
  }
  if (!options.wait.empty()) {
    const bool none = options.wait == "0" || options.wait == "0s";
    ASSIGN_OR_RETURN(const double seconds, none ? 0 : ParseSeconds(options.wait, "--wait"));
    request.set_wait_s(seconds);
  }
  return request;
}

absl::StatusOr<Work> MakeWork(const Options& options) {
  Work work;
  ASSIGN_OR_RETURN(work.points, ParseSweeps(options.sweeps));
  ASSIGN_OR_RETURN(const v1::BenchmarkRequest shared, RequestWithoutJob(options));
  for (const auto& [name, value] : work.points[0]) {
    if (shared.set().contains(name))
      return absl::InvalidArgumentError(name + " is given to both --set and --sweep");
  }
  for (const std::string& entry : options.jobs) {
    ASSIGN_OR_RETURN(const std::vector<std::string> jobs, JobsOf(entry));
    for (const std::string& job : jobs)
      RETURN_IF_ERROR(SetJob(job, options, work.submissions.emplace_back(Submission{shared, {}})));
  }
  if (!options.min_memory.empty()) {
    ASSIGN_OR_RETURN(work.least_memory_bytes, ParseBytes(options.min_memory, "--min-memory"));
  }
  ASSIGN_OR_RETURN(work.routes, ResolveTargets(options.targets));
  if (work.tasks() * (options.spread ? 1 : work.routes.size()) <= kMostCalls) return work;
  return absl::InvalidArgumentError(
      absl::StrCat("jobs times points times hosts may be ", FormatCount(kMostCalls), " at most"));
}

absl::StatusOr<std::optional<double>> ParseThreshold(const std::string& text) {
  if (text.empty()) return std::nullopt;
  // Without the sign, 0.5 could be half a per cent or half.
  absl::string_view digits = text;
  const std::optional<Number> percent =
      absl::ConsumeSuffix(&digits, "%") ? ParseNumber(digits) : std::nullopt;
  if (!percent || *percent < 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("--threshold takes a percentage such as 3%, not ", Quote(text)));
  }
  return static_cast<double>(*percent) / 100;
}

}  // namespace gpucmp
