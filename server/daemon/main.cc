// gpucmpd: serves benchmark requests for the devices of this host.
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <array>
#include <csignal>
#include <iostream>

#include "common/manual.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "common/version.h"
#include "server/daemon/config_file.h"
#include "server/daemon/configuration.h"

namespace gpucmp {
namespace {

std::string HostName() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

absl::Status ApplyConfigFile(const std::string& path, CLI::App& app) {
  std::vector<std::string> known;
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_configurable() && !option->get_group().empty())
      known.append_range(option->get_lnames());
  }
  ASSIGN_OR_RETURN(const auto settings, ReadConfigFile(path, known));
  for (const auto& [name, setting] : settings) {
    CLI::Option& option = *app.get_option("--" + name);
    if (!option.empty() || setting.values.empty()) continue;
    try {
      option.add_result(setting.values)->run_callback();
    } catch (const CLI::Error& error) {
      return absl::InvalidArgumentError(setting.place + ": " + error.what());
    }
  }
  return absl::OkStatus();
}

int Main(int argc, char** argv) {
  DaemonFlags flags;
  flags.name = HostName();
  CLI::App app("Keeps this host's GPUs warm and measures kernels for gpucmp.", "gpucmpd");
  app.set_version_flag("--version", "gpucmpd " + Version());
  // An unset shell variable must not lift a limit.
  const CLI::Validator not_empty(
      [](const std::string& value) { return value.empty() ? "the value is empty" : ""; }, "");
  const auto add = [&](const char* name, auto& value, const char* type, const char* help) {
    return app.add_option(name, value, help)
        ->type_name(type)
        ->check(not_empty)
        ->allow_extra_args(false);
  };
  add("--listen", flags.listen, "ADDRESS", "unix:PATH, or HOST:PORT with TLS; may be repeated");
  std::string config;
  add("--config", config, "FILE", "A TOML file with options that the command line lacks")
      ->configurable(false);
  add("--metrics", flags.metrics, "HOST:PORT", "Serve Prometheus's /metrics there, without TLS");
  add("--name", flags.name, "NAME", "The host's name in results");
  add("--group", flags.group, "GROUP", "Let this group use the Unix socket");
  add("--admin", flags.admins, "USER", "Who else may drain: a user, or cert:NAME; may be repeated");
  add("--tls-cert", flags.tls.certificate, "FILE", "This host's certificate");
  add("--tls-key", flags.tls.key, "FILE", "Its private key");
  add("--tls-client-ca", flags.tls.authority, "FILE", "The users' CA, and its revocation list");
  add("--job-time", flags.job_time, "TIME", "The longest that a job may have a device (5m)");
  add("--job-memory", flags.job_memory, "SIZE", "A job's part of a device's memory (50%)");
  add("--worker-memory", flags.worker_memory, "SIZE", "A worker's host memory beside that (8Gi)");
  add("--data-space", flags.data_space, "SIZE", "Disk space for one user's data files (32Gi)");
  add("--queue-length", flags.queue_length, "N", "Jobs in each device's queue (512)")
      ->check(CLI::Range(1, 1024).description(""));
  add("--release-after", flags.release_after, "TIME", "Release idle contexts after this (5m)");
  add("--idle-time", flags.idle_time, "TIME", "Exit after this long without a call");
  app.add_flag("--allow-mps", flags.allow_mps, "Run users' source on a GPU under MPS");
  app.add_flag("--allow-display", flags.allow_display, "Run users' source on a display's GPU");
  // For the client, which starts private daemons.
  add("--role", flags.role, "", "")->check(CLI::IsMember({"private", "allocated"}))->group("");
  add("--ends-with", flags.ends_with, "", "")->group("");
  AddManual(app, 8, "gpucmp(1), /etc/gpucmp/gpucmpd.toml");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  const absl::Status status = [&] {
    if (!config.empty()) RETURN_IF_ERROR(ApplyConfigFile(config, app));
    ASSIGN_OR_RETURN(const ServerOptions options, Configure(flags));
    return Serve(options);
  }();
  if (status.ok()) return 0;
  std::cerr << "gpucmpd: " << Printable(status.message()) << "\n";
  return absl::IsInvalidArgument(status) ? 2 : 3;
}

}  // namespace
}  // namespace gpucmp

// NOLINTNEXTLINE(bugprone-exception-escape): only a mistake in declaring the options throws.
int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  return gpucmp::Main(argc, argv);
}
