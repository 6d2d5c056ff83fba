#include "client/commands/commands.h"

#include <ranges>

#include "absl/strings/str_join.h"
#include "client/farm/in_parallel.h"
#include "client/farm/interrupt.h"
#include "client/farm/relay.h"
#include "client/report/console.h"
#include "client/report/folded_hosts.h"
#include "common/status_macros.h"

namespace gpucmp {

absl::StatusOr<Exit> OnEachDaemon(
    const Options& options,
    absl::FunctionRef<absl::StatusOr<Reply>(const Daemon&, bool several)> each) {
  ASSIGN_OR_RETURN(const std::vector<Route> routes, ResolveTargets(options.targets));
  const bool several = routes.size() > 1;
  CatchInterrupts();
  std::vector<absl::StatusOr<Reply>> replies(routes.size());
  ForEachHost(routes.size(),
              [&](size_t index) { replies[index] = each(Daemon(routes[index]), several); });
  Exit exit = Exit::kOk;
  FoldedHosts folded;
  FoldedHosts errors;
  std::vector<std::string> texts;
  for (const auto& [route, reply] : std::views::zip(routes, replies)) {
    exit = Combine(exit, reply.ok() ? reply->exit : ExitFor(reply.status()));
    if (!reply.ok()) {
      errors.Add(several ? route.host : "", std::string(reply.status().message()));
    } else if (options.json || !several) {
      texts.push_back(reply->text);
    } else {
      folded.Add(reply->host, reply->text);
    }
  }
  texts.append_range(folded.Texts());
  RETURN_IF_ERROR(Print(absl::StrJoin(texts, options.json ? "" : "\n")));
  for (const std::string& error : errors.Texts()) Note(error);
  return exit;
}

absl::StatusOr<Exit> RelayCommand(const Options& /*options*/) {
  RETURN_IF_ERROR(ServeRelay());
  return Exit::kOk;
}

}  // namespace gpucmp
