// gpucmpd: serves benchmark requests for the devices of this host.
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <array>
#include <csignal>
#include <iostream>

#include "common/status_macros.h"
#include "common/text.h"
#include "common/units.h"
#include "common/unix_socket.h"
#include "common/version.h"
#include "server/daemon/server.h"

namespace gpucmp {
namespace {

std::string HostName() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

absl::Status Start(const std::string& address, const std::string& name,
                   const std::string& idle_time) {
  ServerOptions options{.socket_path = {}, .host = ValidUtf8(name)};
  ASSIGN_OR_RETURN(options.socket_path, ParseUnixAddress(address));
  if (!idle_time.empty()) {
    ASSIGN_OR_RETURN(options.idle_s, ParseSeconds(idle_time, "the idle time"));
  }
  return Serve(options);
}

int Main(int argc, char** argv) {
  std::string address;
  std::string name = HostName();
  std::string idle_time;
  CLI::App app("Keeps this host's GPUs warm and measures kernels for gpucmp.", "gpucmpd");
  app.set_version_flag("--version", "gpucmpd " + Version());
  app.add_option("--listen", address, "Where to serve")->type_name("unix:PATH")->required();
  app.add_option("--name", name, "The host's name in results");
  app.add_option("--idle-time", idle_time, "Exit after this long without a call, such as 5m")
      ->type_name("TIME");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  const absl::Status status = Start(address, name, idle_time);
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
