#include <fcntl.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "client/commands/commands.h"
#include "client/commands/job_bounds.h"
#include "client/commands/requests.h"
#include "client/farm/interrupt.h"
#include "client/init/job_text.h"
#include "client/init/listing.h"
#include "client/report/console.h"
#include "common/api.h"
#include "common/job/builtins.h"
#include "common/job/expression.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {
namespace {

namespace fs = std::filesystem;

absl::Status Exists(const fs::path& job_file) {
  return absl::InvalidArgumentError(job_file.string() +
                                    " exists, and stays as it is; name another file with -o");
}

// Through the folders' real places, since ".." leaves a link's target, not the link.
std::string FromJob(const fs::path& path, const fs::path& job_file) {
  std::error_code ignored;
  return (fs::proximate(fs::absolute(path, ignored).parent_path(),
                        fs::absolute(job_file, ignored).parent_path(), ignored) /
          path.filename())
      .lexically_normal();
}

absl::StatusOr<BuildSettings> ReadSettings(const InitOptions& options, const fs::path& job_file) {
  BuildSettings settings;
  for (const std::string& define : options.defines) {
    if (!IsName(define.substr(0, define.find('='))))
      return absl::InvalidArgumentError("-D takes NAME or NAME=VALUE, not " + Quote(define));
    settings.flags.push_back(QuoteForShell("-D" + define));
  }
  for (const std::string& folder : options.include_dirs)
    settings.include_dirs.push_back(FromJob(folder, job_file));
  return settings;
}

absl::StatusOr<std::vector<Listing>> NameSources(const InitOptions& options,
                                                 const fs::path& job_file) {
  if (options.kernels.size() > 1 && options.kernels.size() != options.sources.size())
    return absl::InvalidArgumentError("give --kernel once, or once for each source");
  std::vector<Listing> listings;
  std::map<v1::Api, int> counts;
  for (const std::string& source : options.sources) {
    Listing& listing = listings.emplace_back();
    listing.api = KindOfSource(source).first;
    if (listing.api == v1::API_UNSPECIFIED)
      return absl::InvalidArgumentError(source + " is not named .cu, .cl, .ptx or .cubin");
    if (const absl::Status status = OpenFile(source).status(); !status.ok())
      return absl::InvalidArgumentError(status.message());
    const int number = ++counts[listing.api];
    listing.name = absl::StrCat(absl::AsciiStrToLower(ApiName(listing.api)),
                                number > 1 ? absl::StrCat(number) : "");
    listing.path = FromJob(source, job_file);
  }
  return listings;
}

absl::StatusOr<v1::Result> AskForKernels(const Daemon& daemon, v1::BenchmarkRequest request,
                                         const v1::Job& job) {
  *request.mutable_job() = job;
  request.set_every_gpu(false);
  request.mutable_settings()->set_list_kernels(true);
  request.mutable_settings()->set_anyway(true);
  absl::StatusOr<v1::Result> result = absl::UnavailableError("the daemon gave no answer");
  RETURN_IF_ERROR(daemon.Benchmark(request, [&](const v1::BenchmarkResponse& event) {
    if (event.has_progress())
      (event.progress().waiting() ? ShowWaiting : ShowProgress)(event.progress().text());
    if (event.has_failure()) result = absl::UnavailableError(event.failure().message());
    if (event.has_result()) result = event.result();
    return true;
  }));
  return result;
}

absl::Status WriteNew(const fs::path& path, const std::string& text) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file.valid())
    return errno == EEXIST
               ? Exists(path)
               : absl::InvalidArgumentError(SystemError("cannot write " + path.string()).message());
  if (WriteAll(file.get(), text).ok()) return absl::OkStatus();
  absl::Status error = SystemError("cannot write " + path.string());
  unlink(path.c_str());
  return error;
}

void SayHowToRun(const fs::path& job_file, absl::string_view first) {
  Note(absl::StrCat("wrote ", job_file.string(), "; ", first, ", then: gpucmp run ",
                    job_file.has_extension() || job_file.has_parent_path() ? "" : "./",
                    job_file.string()));
}

// A header that an earlier copy has left is the same file, and so is no obstacle.
absl::StatusOr<Exit> CopyBuiltin(const std::string& name, const fs::path& job_file) {
  ASSIGN_OR_RETURN(const auto files, CopyOfBuiltin(name));
  std::map<fs::path, std::string> missing;
  for (const auto& [file, text] : files) {
    const fs::path path = file == "job.toml" ? job_file : job_file.parent_path() / file;
    if (ReadFile(path, text.size()).value_or("") == text) continue;
    if (std::error_code ignored;
        exists(symlink_status(path, ignored)) || !missing.emplace(path, text).second) {
      return absl::InvalidArgumentError(
          path.string() + " exists, and stays as it is; name a job file in another folder with -o");
    }
  }
  for (const auto& [path, text] : missing) RETURN_IF_ERROR(WriteNew(path, text));
  SayHowToRun(job_file, "edit it or the sources beside it");
  return Exit::kOk;
}

}  // namespace

absl::StatusOr<Exit> InitCommand(const Options& options) {
  const fs::path job_file = options.output.empty() ? "job.toml" : options.output;
  std::error_code ignored;
  if (exists(symlink_status(job_file, ignored))) return Exists(job_file);
  if (job_file.has_parent_path() && !is_directory(job_file.parent_path(), ignored))
    return absl::InvalidArgumentError("-o: there is no folder " + job_file.parent_path().string());
  if (!options.init.from.empty()) return CopyBuiltin(ValidUtf8(options.init.from), job_file);
  if (options.init.sources.empty())
    return absl::InvalidArgumentError(
        "name a source for each variant, or a built-in job with --from");
  ASSIGN_OR_RETURN(const BuildSettings settings, ReadSettings(options.init, job_file));
  ASSIGN_OR_RETURN(std::vector<Listing> listings, NameSources(options.init, job_file));
  const FileReader read = ReaderWithin(BoundsOf(job_file, options));
  ASSIGN_OR_RETURN(const v1::Job job,
                   LoadJobFile(job_file, [&](const fs::path& path, size_t limit) {
                     return path == job_file ? SourcesText(listings, settings) : read(path, limit);
                   }));
  ASSIGN_OR_RETURN(const v1::BenchmarkRequest request, RequestWithoutJob(options));
  CatchInterrupts();
  ASSIGN_OR_RETURN(const std::vector<Route> routes, ResolveTargets(options.targets));
  const Daemon daemon(routes[0]);
  RETURN_IF_ERROR(ListKernels(job, options.init.kernels,
                              std::bind_front(AskForKernels, std::cref(daemon), request),
                              listings));
  ASSIGN_OR_RETURN(const Draft draft, MakeDraft(std::move(listings)));
  const std::string text = JobText(draft, settings);
  RETURN_IF_ERROR(WriteNew(job_file, text));
  RETURN_IF_ERROR(Print(text));
  SayHowToRun(job_file, "check its guesses");
  return Exit::kOk;
}

}  // namespace gpucmp
