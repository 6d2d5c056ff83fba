#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/commands/commands.h"
#include "client/farm/daemon.h"
#include "client/report/answer.h"
#include "client/report/console.h"
#include "client/report/inventory.h"

namespace gpucmp {
namespace {

// Runs a small job on every device, because a driver that lists a device may still be
// unable to build or launch for it. Appends a line or more for each device, and what to do.
Exit TryDevices(const Daemon& daemon, bool several, std::string& text) {
  v1::BenchmarkRequest request;
  request.set_builtin("vector-add");
  (*request.mutable_set())["n"] = "64Ki";
  request.set_device("all");
  request.set_health_check(true);
  request.set_wait_s(5);
  Exit exit = Exit::kOk;
  bool broken = false;
  std::multiset<std::string> lines;  // Devices answer in any order.
  const auto fail = [&](absl::string_view why) {
    lines.insert(absl::StrCat("  FAILED  ", why, "\n"));
    exit = Exit::kIncomplete;
  };
  const absl::Status status = daemon.Benchmark(request, [&](const v1::BenchmarkResponse& event) {
    if (event.has_progress() && !several) ShowProgress(event.progress().text());
    if (event.has_failure()) fail(event.failure().message());
    if (!event.has_result()) return true;
    const v1::Result& result = event.result();
    v1::Run run;
    *run.add_results() = result;
    const std::string device = absl::StrCat("device ", result.device().index());
    if (ExitFor(run, std::nullopt) == Exit::kOk) {
      lines.insert(absl::StrCat("  ok      ", device, " builds, runs and times a kernel\n"));
      return true;
    }
    broken |= result.conditions().state() != v1::Conditions::DISTURBED;
    std::vector<std::string> notes = Notes(result, std::nullopt);
    if (notes.empty()) notes = Answers(result);
    fail(absl::StrCat(device, ": ", absl::StrJoin(notes, "\n          ")));
    return true;
  });
  if (!status.ok()) fail(status.message());
  text += absl::StrJoin(lines, "");
  if (broken || !status.ok()) {
    absl::StrAppend(&text, "\nAfter mending a driver, ",
                    daemon.is_private() ? "run gpucmp stop" : "restart gpucmpd",
                    ", so that the drivers are loaded anew.\n");
  }
  return exit;
}

absl::StatusOr<Reply> Examine(const Daemon& daemon, bool several) {
  const absl::StatusOr<v1::ListDevicesResponse> response = daemon.ListDevices();
  if (!response.ok()) {
    return Reply{daemon.route().host, absl::StrCat("FAILED  ", response.status().message(), "\n"),
                 ExitFor(response.status())};
  }
  Reply reply{response->inventory().host(), RenderInventory(response->inventory(), several) + "\n"};
  reply.exit = TryDevices(daemon, several, reply.text);
  return reply;
}

}  // namespace

absl::StatusOr<Exit> DoctorCommand(const Options& options) {
  return OnEachDaemon(options, Examine);
}

}  // namespace gpucmp
