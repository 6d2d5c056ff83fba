#include "server/worker/header_tree.h"

#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "common/files.h"
#include "common/hash.h"

namespace gpucmp {
namespace {

// Drivers split their flags at spaces, and nvcc hands them to a shell. So a folder such as
// "kernels - Copy" is searched through a twin with a plain name.
std::string Plain(const std::string& folder) {
  std::string name;
  for (const char c : folder) {
    const bool plain = absl::ascii_isalnum(c) || std::string_view("_-./").contains(c);
    name += plain ? std::string(1, c)
                  : absl::StrCat("+", absl::Hex(static_cast<unsigned char>(c), absl::kZeroPad2));
  }
  return name;
}

}  // namespace

absl::StatusOr<Program> BuildWithHeaders(
    const v1::ProgramSource& source,
    absl::FunctionRef<absl::StatusOr<Program>(const v1::ProgramSource&)> build) {
  const v1::Headers& headers = source.headers();
  if (headers.files().empty()) return build(source);
  // Drivers' caches go by the flags, so other contents must have another path.
  const std::string root = absl::StrCat("headers/", HashName(headers.SerializeAsString()), "/");
  for (const v1::Source& file : headers.files()) {
    const size_t leaf = file.name().rfind('/') + 1;
    for (const std::string& name :
         std::set{file.name(), Plain(file.name().substr(0, leaf)) + file.name().substr(leaf)}) {
      const absl::Status status =
          WriteFile(root + name, absl::StripPrefix(file.content(), "\xEF\xBB\xBF"));
      if (!status.ok()) return absl::UnavailableError(status.message());
    }
  }
  v1::ProgramSource with_paths = source;
  std::map<std::string, std::string> shown = {{root + "./", headers.prefix()},
                                              {root, headers.prefix()}};
  for (const std::string& folder : headers.include_dirs()) {
    std::error_code ignored;
    std::filesystem::create_directories(root + Plain(folder), ignored);
    with_paths.add_options(absl::StrCat("-I", root, Plain(folder)));
    shown[root + Plain(folder)] = headers.prefix() + folder;
  }
  const auto mend = [&](absl::string_view log) { return absl::StrReplaceAll(log, shown); };
  absl::StatusOr<Program> program = build(with_paths);
  if (!program.ok()) return absl::Status(program.status().code(), mend(program.status().message()));
  program->image.set_log(mend(program->image.log()));
  return program;
}

}  // namespace gpucmp
