// gpucmp: reads the command line and runs one command.
#include <CLI/CLI.hpp>
#include <cstdlib>

#include "client/commands/commands.h"
#include "client/farm/interrupt.h"
#include "client/report/console.h"
#include "common/version.h"

namespace gpucmp {
namespace {

using Command = absl::StatusOr<Exit> (*)(const Options&);

void AddTargets(CLI::App& command, Options& options) {
  command
      .add_option("--on", options.targets,
                  "A daemon to use instead of your private one; may be repeated")
      ->type_name("unix:PATH")
      ->allow_extra_args(false);
}

void AddRunOptions(CLI::App& run, Options& options) {
  // An unset shell variable must not switch a gate off or drop a file.
  const CLI::Validator not_empty(
      [](const std::string& value) { return value.empty() ? "the value is empty" : ""; }, "");
  const auto add = [&](const char* name, auto& value, const char* type, const char* help) {
    return run.add_option(name, value, help)->type_name(type)->check(not_empty);
  };
  add("JOB", options.jobs, "", "Job files, or names of built-in jobs")->required();
  add("--set", options.set, "NAME=VALUE", "Override a parameter, as in n=1e6 or n=64Mi")
      ->allow_extra_args(false);
  add("--device", options.device, "SEL", "An index, a UUID, part of a name, cpu or all");
  add("--cache", options.cache, "",
      "Flush the GPU's L2 cache before each sample (cold, the default) or not")
      ->check(CLI::IsMember({"cold", "warm"}));
  add("--timeout", options.timeout, "TIME", "The longest that one launch may take (10s)");
  add("--max-time", options.max_time, "TIME", "Stop sampling a job after this long (2s)");
  add("--threshold", options.threshold, "N%",
      "Exit 1 if a variant is slower than the first by more, 3 if undecided");
  add("-o,--output", options.output, "FILE", "Save the run as .json or .run");
}

int Main(int argc, char** argv) {
  Options options;
  Command chosen = nullptr;
  CLI::App app("Compares CUDA and OpenCL kernels: checked, fair and warm.", "gpucmp");
  app.set_version_flag("--version", "gpucmp " + Version());
  app.footer("Try: gpucmp run vector-add");
  app.require_subcommand(0, 1);
  const auto add = [&](const char* name, Command command, const char* help) {
    return app.add_subcommand(name, help)->callback([&chosen, command] { chosen = command; });
  };
  CLI::App* run = add("run", RunCommand, "Measure each job's variants side by side");
  CLI::App* list = add("list", ListCommand, "Show the built-in jobs");
  CLI::App* devices =
      add("devices", DevicesCommand, "Show each device with its driver and compilers");
  CLI::App* doctor =
      add("doctor", DoctorCommand, "Try each device, and say how to mend what is broken");
  add("stop", StopCommand, "End your private daemon once its running job is done");
  AddRunOptions(*run, options);
  for (CLI::App* command : {run, list, devices})
    command->add_flag("--json", options.json, "Print JSON");
  for (CLI::App* command : {run, list, devices, doctor}) AddTargets(*command, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    Note(std::string(error.what()) + "; see --help");
    return static_cast<int>(Exit::kBadInput);
  }
  if (chosen == nullptr) {
    std::cerr << app.help();
    return static_cast<int>(Exit::kBadInput);
  }
  const absl::StatusOr<Exit> exit = chosen(options);
  if (!exit.ok()) Note(exit.status().message());
  if (const int signal = InterruptSignal(); signal != 0) return 128 + signal;
  return static_cast<int>(exit.value_or(ExitFor(exit.status())));
}

}  // namespace
}  // namespace gpucmp

// NOLINTNEXTLINE(bugprone-exception-escape): only a mistake in declaring the options throws.
int main(int argc, char** argv) { return gpucmp::Main(argc, argv); }
