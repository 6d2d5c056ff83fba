#include "server/daemon/builtins.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/embedded_files.h"
#include "common/job/job_file.h"
#include "common/spelling.h"
#include "common/text.h"

namespace gpucmp {

const EmbeddedFiles& BuiltinFiles();

std::vector<std::string> BuiltinNames() {
  std::vector<std::string> names;
  for (const auto& entry : BuiltinFiles()) {
    absl::string_view name = entry.first;
    if (absl::ConsumeSuffix(&name, "/job.toml")) names.emplace_back(name);
  }
  return names;
}

absl::StatusOr<v1::Job> LoadBuiltin(const std::string& name) {
  const std::string file = name + "/job.toml";
  if (!BuiltinFiles().contains(file)) {
    return absl::InvalidArgumentError(absl::StrCat("no built-in job is named ", Quote(name),
                                                   " (a file needs a . or / in its name)",
                                                   Suggest(name, BuiltinNames())));
  }
  return LoadJobFile(file,
                     [](const std::filesystem::path& path, size_t) -> absl::StatusOr<std::string> {
                       const auto found = BuiltinFiles().find(path.lexically_normal());
                       if (found == BuiltinFiles().end())
                         return absl::NotFoundError(path.string() + " is not built in");
                       return found->second;
                     });
}

}  // namespace gpucmp
