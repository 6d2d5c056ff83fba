#include "server/worker/header_tree.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "common/files.h"
#include "common/hash.h"

namespace gpucmp {

absl::StatusOr<Program> BuildWithHeaders(
    const v1::ProgramSource& source,
    absl::FunctionRef<absl::StatusOr<Program>(const v1::ProgramSource&)> build) {
  const v1::Headers& headers = source.headers();
  if (headers.files().empty()) return build(source);
  // Drivers' caches go by the flags, so other contents must have another path.
  const std::string root = absl::StrCat("headers/", HashName(headers.SerializeAsString()), "/");
  for (const v1::Source& file : headers.files()) {
    const absl::Status status =
        WriteFile(root + file.name(), absl::StripPrefix(file.content(), "\xEF\xBB\xBF"));
    if (!status.ok()) return absl::UnavailableError(status.message());
  }
  v1::ProgramSource with_paths = source;
  for (const std::string& folder : headers.include_dirs()) {
    std::error_code ignored;
    std::filesystem::create_directories(root + folder, ignored);
    with_paths.add_options(absl::StrCat("-I", root, folder));
  }
  const auto mend = [&](absl::string_view log) {
    return absl::StrReplaceAll(log, {{root + "./", headers.prefix()}, {root, headers.prefix()}});
  };
  absl::StatusOr<Program> program = build(with_paths);
  if (!program.ok()) return absl::Status(program.status().code(), mend(program.status().message()));
  program->image.set_log(mend(program->image.log()));
  return program;
}

}  // namespace gpucmp
