// gpucmp: reads the command line and runs one command.
#include <CLI/CLI.hpp>
#include <cstdlib>
#include <utility>

#include "client/commands/commands.h"
#include "client/farm/interrupt.h"
#include "client/report/console.h"
#include "common/manual.h"
#include "common/version.h"

namespace gpucmp {
namespace {

using Command = absl::StatusOr<Exit> (*)(const Options&);

constexpr const char* kFormatHelp =
    "Write html, md, csv, junit, gbench, json or run, whatever the file's name";

// Returns a function that adds an option to `command`.
auto OptionsOf(CLI::App& command) {
  return [&command](const char* name, auto& value, const char* type, const char* help) {
    // An unset shell variable must not switch a gate off or drop a file.
    const CLI::Validator not_empty(
        [](const std::string& text) { return text.empty() ? "the value is empty" : ""; }, "");
    CLI::Option* option = command.add_option(name, value, help)->type_name(type)->check(not_empty);
    return option->nonpositional() ? option->allow_extra_args(false) : option;
  };
}

void AddTargets(CLI::App& command, Targets& targets) {
  const auto add = OptionsOf(command);
  add("--on", targets.on, "TARGETS",
      "Daemons instead of your private one: unix:PATH, gpu[01-16]:7451, ssh://me@gpu[1-4], "
      "slurm://PARTITION[/NODES], k8s://NAMESPACE[/NODES], @FILE, or a group or label of "
      "~/.config/gpucmp/hosts.toml; may be repeated");
  add("--label", targets.labels, "NAME", "Only those with this label; may be repeated");
  add("--tls-cert", targets.tls.certificate, "FILE",
      "Your certificate (~/.config/gpucmp/cert.pem)");
  add("--tls-key", targets.tls.key, "FILE", "Its private key (key.pem beside it)");
  add("--tls-ca", targets.tls.authority, "FILE", "The hosts' CA (ca.pem beside it)");
  SlurmOptions& slurm = targets.slurm;
  slurm.show_waiting = ShowWaiting;
  for (CLI::Option* option :
       {add("--nodes", slurm.nodes, "N", "So many nodes of Slurm's choice, instead of all")
            ->check(CLI::Range(1, 65536).description("")),
        add("--gres", slurm.gres, "GRES", "What each job asks for, as in gpu:h100:1"),
        add("--constraint", slurm.constraint, "FEATURES", "Only nodes with these features"),
        add("--account", slurm.account, "NAME", "The account to charge"),
        add("--time", slurm.time, "LIMIT", "Each job's time limit, as Slurm writes it"),
        add("--srun", slurm.others, "OPTION",
            "Any other, as in --srun=--mem=16G; may be repeated")})
    option->group("Slurm");
}

void AddCertsOptions(CLI::App& certs, CertsOptions& options) {
  const auto add = OptionsOf(certs);
  add("FOLDER", options.folder, "", "Where the CA is kept; one is made if there is none")
      ->required();
  add("--host", options.hosts, "NAME[,NAME]",
      "Issue one for a host, with all its names and addresses");
  add("--user", options.users, "NAME", "Issue one for a user");
  add("--revoke", options.revoke, "NAME", "Take a user's access away");
  add("--days", options.days, "N", "How long new certificates last (730)")
      ->check(CLI::Range(1, 7300).description(""));
}

void AddRunOptions(CLI::App& run, Options& options) {
  const auto add = OptionsOf(run);
  add("JOB", options.jobs, "", "Job files, .suite files, or names of built-in jobs and suites")
      ->required();
  add("--set", options.set, "NAME=VALUE", "Override a parameter, as in n=1e6 or n=64Mi");
  add("--sweep", options.sweeps, "NAME=VALUES",
      "Sweep a parameter: n=1Ki..64Mi doubles, n=8..64+8 adds, n=3,5,9 lists; may be repeated");
  add("--toolkit", options.toolkits, "VERSIONS", "Compare CUDA toolkits, as in 12.4,13.0")
      ->delimiter(',');
  run.add_flag("--cold", options.cold, "Also time each variant in fresh processes, by phase");
  add("--cache", options.cache, "cold|warm",
      "Flush the GPU's L2 cache before each sample (cold, the default) or not")
      ->check(CLI::IsMember({"cold", "warm"}).description(""));
  add("--timeout", options.timeout, "TIME", "The longest that one launch may take (10s)");
  add("--build-timeout", options.build_timeout, "TIME", "The longest that one build may take (1m)");
  add("--max-time", options.max_time, "TIME", "Stop sampling a job after this long (2s)");
  add("--wait", options.wait, "TIME", "How long to wait for a GPU that others are using (30s)");
  run.add_flag("--anyway", options.anyway, "Measure even while other programs load the GPU");
  add("--threshold", options.threshold, "N%",
      "Exit 1 if a variant is slower than the first by more, 3 if undecided");
  CLI::Option* output =
      add("-o,--output", options.output, "FILE",
          "Save the run as .json or .run, or a report as .html, .md, .csv or .xml");
  add("--format", options.format, "NAME", kFormatHelp)->needs(output);
  run.add_flag("--continue", options.go_on, "Do what is left of the run in the .run file of -o");
  run.add_flag("--spread", options.spread, "Run each job once, on the next free GPU");
  add("--min-memory", options.min_memory, "SIZE", "Use only devices with this much, as in 40Gi");
  add("--save-outputs", options.save_outputs, "FOLDER",
      "Save each variant's outputs as .npy files");
}

void AddReportOptions(CLI::App& report, Options& options) {
  const auto add = OptionsOf(report);
  add("RUN", options.saved_run, "", "A .run or .json file from run -o")->required();
  add("-o,--output", options.output, "FILE",
      "A file that ends in .html, .md, .csv or .xml; without it, Markdown is printed");
  add("--format", options.format, "NAME", kFormatHelp);
  add("--threshold", options.threshold, "N%",
      "Mark each variant that is slower than the first by more");
}

void AddDiffOptions(CLI::App& diff, Options& options) {
  const auto add = OptionsOf(diff);
  add("BEFORE", options.earlier_run, "", "A .run or .json file from run -o")->required();
  add("AFTER", options.saved_run, "", "A later one")->required();
  add("--threshold", options.threshold, "N%",
      "Exit 1 only if something is slower by more, 3 if undecided");
  add("-o,--output", options.output, "FILE", "Also save the comparison as .html, .md or .json");
  diff.add_flag("--json", options.json, "Print JSON");
}

void AddCheckOptions(CLI::App& check, Options& options) {
  const auto add = OptionsOf(check);
  add("--baseline", options.baseline, "RUN",
      "A saved run of health or standard to hold them against");
  add("--threshold", options.threshold, "N%", "Exit 1 if a kernel is slower by more (5%)");
  add("--device", options.device, "SEL", "An index, a UUID or part of a name; all GPUs by default");
}

void AddInitOptions(CLI::App& init, Options& options) {
  const auto add = OptionsOf(init);
  add("SOURCE", options.init.sources, "", "A .cu, .cl, .ptx or .cubin file for each variant");
  add("--kernel", options.init.kernels, "NAME",
      "Only this kernel; give it once, or once for each source");
  add("-D,--define", options.init.defines, "NAME[=VALUE]",
      "A macro that the sources need; may be repeated");
  add("-I,--include-dir", options.init.include_dirs, "FOLDER",
      "Where their headers are; may be repeated");
  add("--from", options.init.from, "JOB", "Copy a built-in job out instead, to edit it")
      ->excludes("SOURCE", "--kernel", "--define", "--include-dir");
  add("-o,--output", options.output, "FILE", "The job file to write (job.toml)");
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
  CLI::App* explain = add("explain", RunCommand, "Run, then find what causes each gap");
  CLI::App* init = add("init", InitCommand, "Write a job file for existing kernels");
  AddReportOptions(
      *add("report", ReportCommand, "Write a saved run as a page, Markdown, CSV or JUnit"),
      options);
  AddDiffOptions(*add("diff", DiffCommand, "Compare two saved runs, each GPU with itself"),
                 options);
  CLI::App* check = add("check", CheckCommand, "Say in one line whether a node's GPUs are sound");
  AddCheckOptions(*check, options);
  CLI::App* list = add("list", ListCommand, "Show the built-in jobs");
  CLI::App* devices =
      add("devices", DevicesCommand, "Show each device with its driver and compilers");
  CLI::App* doctor =
      add("doctor", DoctorCommand, "Try each device, and say how to mend what is broken");
  CLI::App* status = add("status", StatusCommand, "Show each device's queue, and who is running");
  CLI::App* drain = add("drain", DrainCommand, "Give the GPUs up once their running jobs are done");
  CLI::App* resume = add("resume", ResumeCommand, "Take the GPUs back");
  add("relay", RelayCommand, "")->group("");
  add("stop", StopCommand, "End your private daemon once its running job is done");
  AddCertsOptions(*add("certs", CertsCommand, "Make a CA and certificates, or revoke one"),
                  options.certs);
  AddRunOptions(*run, options);
  AddRunOptions(*explain, options);
  OptionsOf (*explain)("--dump", options.dump, "FOLDER", "Save each variant's PTX and SASS");
  AddInitOptions(*init, options);
  for (CLI::App* command : {run, explain, init}) {
    const auto option = OptionsOf(*command);
    option("--device", options.device, "SEL", "An index, a UUID, part of a name, cpu or all");
    option("--allow", options.allow, "FOLDER",
           "Let jobs send files from here too; may be repeated");
  }
  for (CLI::App* command : {run, explain, list, devices, status})
    command->add_flag("--json", options.json, "Print JSON");
  for (CLI::App* command : {drain, resume}) {
    const auto option = OptionsOf(*command);
    option("--device", options.device, "SEL", "An index, a UUID or part of a name; all by default");
    option("--for", options.reason, "NAME",
           "Names one of several drains, each with its own resume");
  }
  AddManual(app, 1, "gpucmpd(8)");
  for (CLI::App* command :
       {run, explain, init, check, list, devices, doctor, status, drain, resume})
    AddTargets(*command, options.targets);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    Note(std::string(error.what()) + "; see --help");
    return std::to_underlying(Exit::kBadInput);
  }
  if (chosen == nullptr) {
    std::cerr << app.help();
    return std::to_underlying(Exit::kBadInput);
  }
  options.explain = explain->parsed();
  const absl::StatusOr<Exit> exit = chosen(options);
  if (!exit.ok()) Note(exit.status().message());
  if (const int signal = InterruptSignal(); signal != 0) return 128 + signal;
  return std::to_underlying(exit.value_or(ExitFor(exit.status())));
}

}  // namespace
}  // namespace gpucmp

// NOLINTNEXTLINE(bugprone-exception-escape): only a mistake in declaring the options throws.
int main(int argc, char** argv) { return gpucmp::Main(argc, argv); }
