#include "client/farm/groups.h"

#include "common/environment.h"
#include "common/files.h"
#include "common/job/table_reader.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {

std::filesystem::path GroupsFile() {
  return XdgFolder("XDG_CONFIG_HOME", ".config") / "gpucmp/hosts.toml";
}

absl::StatusOr<std::vector<Group>> LoadGroups() {
  const std::filesystem::path path = GroupsFile();
  std::vector<Group> groups;
  if (std::error_code ignored; path.is_relative() || !exists(path, ignored)) return groups;
  const absl::StatusOr<std::string> text = ReadFile(path, 1 << 20);
  if (!text.ok()) return absl::InvalidArgumentError(text.status().message());
  const std::string file = ValidUtf8(path.string());
  ASSIGN_OR_RETURN(const toml::table document, ParseToml(*text, file));
  absl::Status problem;
  const TableReader root(document, "", file, &problem);
  for (const std::string& name : root.Keys()) {
    const TableReader table = root.Table(name);
    table.Allow({"on", "labels", "tls_cert", "tls_key", "tls_ca"});
    table.Require("on", R"(on = ["gpu[01-16]"])");
    const auto beside = [&](const char* key) {
      return table.Has(key) ? (path.parent_path() / table.String(key)).string() : "";
    };
    groups.push_back({table.Strings("labels"),
                      table.HasList("on") ? table.Strings("on") : std::vector{table.String("on")},
                      {beside("tls_cert"), beside("tls_key"), beside("tls_ca")}});
    groups.back().labels.push_back(name);
  }
  RETURN_IF_ERROR(problem);
  return groups;
}

}  // namespace gpucmp
