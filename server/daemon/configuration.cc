#include "server/daemon/configuration.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/job/number.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "common/units.h"
#include "server/daemon/access/identity.h"
#include "server/daemon/device/device_lock.h"
#include "server/daemon/device/worker_folder.h"
#include "server/sandbox/readable.h"
#include "server/sandbox/sandbox.h"

namespace gpucmp {
namespace {

absl::Status SetSeconds(const std::string& text, const char* flag, double& seconds) {
  if (text.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(seconds, ParseSeconds(text, flag));
  return absl::OkStatus();
}

absl::Status SetBytes(const std::string& text, const char* flag, uint64_t& bytes) {
  if (text.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(bytes, ParseBytes(text, flag));
  return absl::OkStatus();
}

absl::Status SetJobMemory(const std::string& text, Policy& policy) {
  if (!text.ends_with('%')) {
    if (!text.empty()) policy.job_memory_share = 1;
    return SetBytes(text, "--job-memory", policy.job_memory_bytes);
  }
  const Number percent = ParseNumber(absl::StripSuffix(text, "%")).value_or(0);
  if (!(percent > 0 && percent <= 100))
    return absl::InvalidArgumentError("--job-memory takes up to 100%, not " + Quote(text));
  policy.job_memory_share = static_cast<double>(percent) / 100;
  return absl::OkStatus();
}

absl::StatusOr<Policy> MakePolicy(const DaemonFlags& flags) {
  Policy policy;
  if (flags.role.empty()) {
    policy.job_time_s = 300;
    policy.job_memory_share = 0.5;
    policy.data_bytes = uint64_t{32} << 30;
  } else {
    policy.role = flags.role == "private" ? Policy::Role::kPrivate : Policy::Role::kAllocated;
  }
  policy.allow_mps = flags.allow_mps;
  policy.allow_display = flags.allow_display;
  policy.queue_length = flags.queue_length;
  policy.no_sandbox = WhyNoSandbox();
  RETURN_IF_ERROR(SetSeconds(flags.release_after, "--release-after", policy.release_after_s));
  RETURN_IF_ERROR(SetSeconds(flags.job_time, "--job-time", policy.job_time_s));
  RETURN_IF_ERROR(SetJobMemory(flags.job_memory, policy));
  RETURN_IF_ERROR(SetBytes(flags.worker_memory, "--worker-memory", policy.worker_memory_bytes));
  RETURN_IF_ERROR(SetBytes(flags.data_space, "--data-space", policy.data_bytes));
  RETURN_IF_ERROR(CheckLockFolder());
  ASSIGN_OR_RETURN(policy.cache_folder, FindCacheFolder());
  return policy;
}

absl::Status CheckHidden(const std::string& path, const char* remedy) {
  const std::optional<std::filesystem::path> folder = ReadableThrough(path);
  if (!folder) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("users' kernels could read ", path,
                                                 ", since workers may read ", folder->string(),
                                                 "; ", remedy));
}

absl::StatusOr<std::optional<Credentials>> LoadTls(const TlsFiles& files, bool tcp) {
  const bool any = !files.certificate.empty() || !files.key.empty() || !files.authority.empty();
  if (!tcp) {
    if (!any) return std::nullopt;
    return absl::InvalidArgumentError("the --tls options are for --listen HOST:PORT");
  }
  if (files.certificate.empty() || files.key.empty() || files.authority.empty()) {
    return absl::InvalidArgumentError(
        "TCP is served only with mutual TLS, loopback too; give --tls-cert, --tls-key and "
        "--tls-client-ca, which gpucmp certs makes, or listen on unix:PATH");
  }
  RETURN_IF_ERROR(CheckHidden(files.key, "keep the key elsewhere, such as in /etc/gpucmp"));
  return LoadCredentials(files, Side::kHost);
}

}  // namespace

absl::StatusOr<ServerOptions> Configure(const DaemonFlags& flags) {
  if (flags.listen.empty()) return absl::InvalidArgumentError("--listen is required; see --help");
  ServerOptions options;
  options.host = ValidUtf8(flags.name);
  options.admins = flags.admins;
  options.ends_with = flags.ends_with;
  for (const std::string& text : flags.listen) {
    ASSIGN_OR_RETURN(options.addresses.emplace_back(), ParseAddress(text));
  }
  const bool tcp = !std::ranges::all_of(options.addresses, &Address::is_unix);
  ASSIGN_OR_RETURN(options.tls, LoadTls(flags.tls, tcp));
  if (!flags.metrics.empty()) {
    ASSIGN_OR_RETURN(options.metrics, ParseAddress(flags.metrics));
    if (options.metrics->is_unix()) return absl::InvalidArgumentError("--metrics takes HOST:PORT");
  }
  if (!flags.group.empty()) {
    ASSIGN_OR_RETURN(options.group, FindGroup(flags.group));
  }
  RETURN_IF_ERROR(SetSeconds(flags.idle_time, "the idle time", options.idle_s));
  ASSIGN_OR_RETURN(options.policy, MakePolicy(flags));
  options.policy.shared = tcp || options.group;
  if (options.policy.shared)
    RETURN_IF_ERROR(
        CheckHidden(options.policy.cache_folder, "set XDG_CACHE_HOME to another place"));
  return options;
}

}  // namespace gpucmp
