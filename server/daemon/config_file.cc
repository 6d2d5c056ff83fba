#include "server/daemon/config_file.h"

#include "common/files.h"
#include "common/job/table_reader.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {

absl::StatusOr<std::map<std::string, Setting>> ReadConfigFile(
    const std::string& path, const std::vector<std::string>& known) {
  const absl::StatusOr<std::string> text = ReadFile(path, size_t{1} << 20);
  if (!text.ok()) return absl::InvalidArgumentError(text.status().message());
  ASSIGN_OR_RETURN(const toml::table table, ParseToml(*text, path));
  absl::Status problem;
  const TableReader reader(table, "", path, &problem);
  reader.Allow(known);
  std::map<std::string, Setting> settings;
  for (const std::string& key : reader.Keys()) {
    Setting& setting = settings[key];
    setting.place = Place(path, reader.Line(key));
    if (const std::optional<bool> flag = table[key].value_exact<bool>()) {
      setting.values = {*flag ? "true" : "false"};
    } else if (const std::optional<int64_t> number = table[key].value_exact<int64_t>()) {
      setting.values = {std::to_string(*number)};
    } else {
      setting.values = reader.HasList(key) ? reader.Strings(key) : std::vector{reader.String(key)};
    }
  }
  RETURN_IF_ERROR(problem);
  return settings;
}

}  // namespace gpucmp
