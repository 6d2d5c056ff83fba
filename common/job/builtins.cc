#include "common/job/builtins.h"

#include <re2/re2.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "common/embedded_files.h"
#include "common/job/job_file.h"
#include "common/spelling.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {

const EmbeddedFiles& BuiltinFiles();

namespace {

using Files = std::map<std::string, std::string>;

Files EndingIn(absl::string_view suffix) {
  Files files;
  for (const auto& [path, content] : BuiltinFiles()) {
    if (absl::string_view name = path; absl::ConsumeSuffix(&name, suffix))
      files.emplace(name, content);
  }
  return files;
}

// Adds each file that the job consists of to `used`, under its last name.
absl::StatusOr<v1::Job> Load(const std::string& name, Files& used) {
  const std::string file = name + "/job.toml";
  if (!BuiltinFiles().contains(file)) {
    std::vector<std::string> names = BuiltinNames();
    names.append_range(Keys(BuiltinSuites()));
    return absl::InvalidArgumentError(
        BuiltinSuites().contains(name)
            ? absl::StrCat(Quote(name),
                           " is a suite; name one of its jobs, which gpucmp list shows")
            : absl::StrCat("no built-in job is named ", Quote(name),
                           " (a file needs a . or / in its name)", Suggest(name, names)));
  }
  return LoadJobFile(file,
                     [&](const std::filesystem::path& path, size_t) -> absl::StatusOr<std::string> {
                       const auto found = BuiltinFiles().find(path.lexically_normal());
                       if (found == BuiltinFiles().end())
                         return absl::NotFoundError(path.string() + " is not built in");
                       return used[path.filename()] = found->second;
                     });
}

}  // namespace

std::vector<std::string> BuiltinNames() { return Keys(EndingIn("/job.toml")); }

std::map<std::string, std::string> BuiltinSuites() { return EndingIn(".suite"); }

absl::StatusOr<v1::Job> LoadBuiltin(const std::string& name) {
  Files used;
  return Load(name, used);
}

absl::StatusOr<std::map<std::string, std::string>> CopyOfBuiltin(const std::string& name) {
  Files files;
  RETURN_IF_ERROR(Load(name, files).status());
  for (auto& entry : files) absl::StrReplaceAll({{"\"../common/", "\""}}, &entry.second);
  // What the user makes of it must not pass for the built-in.
  RE2::Replace(&files["job.toml"], R"re(name = "(.*)"\nversion = \d+)re", R"(name = "my-\1")");
  return files;
}

}  // namespace gpucmp
