// A program's manual page, made from its command line so that the two cannot differ.
#pragma once

#include <CLI/CLI.hpp>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/version.h"

namespace gpucmp {

inline std::string Roff(const std::string& text) {
  return absl::StrReplaceAll(text, {{"\\", "\\e"}, {"-", "\\-"}, {"~", "\\(ti"}});
}

inline std::string OptionsAsRoff(const CLI::App& command) {
  std::string page;
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_group().empty() || option == command.get_help_ptr()) continue;
    absl::StrAppend(&page, ".TP\n\\fB", Roff(option->get_name(false, true)), "\\fR \\fI",
                    Roff(option->get_type_name()), "\\fR\n\\&", Roff(option->get_description()),
                    ".\n");
  }
  return page;
}

// Adds the hidden option --manual, which prints the page.
inline void AddManual(CLI::App& app, int section, const char* see_also) {
  const auto print = [&app, section, see_also] {
    const std::string& name = app.get_name();
    const auto commands =
        app.get_subcommands([](const CLI::App* command) { return !command->get_group().empty(); });
    std::string page = absl::StrCat(
        ".TH ", absl::AsciiStrToUpper(name), " ", section, R"( "" "gpucmp )", Version(),
        "\"\n.SH NAME\n", name, " \\- ", Roff(app.get_description()), "\n.SH SYNOPSIS\n.B ", name,
        commands.empty() ? "\n" : "\n.I COMMAND\n", "[\\fIOPTIONS\\fR]\n.SH OPTIONS\n",
        OptionsAsRoff(app), commands.empty() ? "" : ".SH COMMANDS\n");
    for (const CLI::App* command : commands) {
      absl::StrAppend(&page, ".SS ", name, " ", command->get_name(), "\n",
                      Roff(command->get_description()), ".\n", OptionsAsRoff(*command));
    }
    absl::StrAppend(&page, ".SH SEE ALSO\n", see_also,
                    ".\nThe whole manual is installed in share/doc/gpucmp.");
    throw CLI::CallForVersion(page, 0);
  };
  app.add_flag_callback("--manual", print)->group("");
}

}  // namespace gpucmp
