#include "server/worker/program_cache.h"

#include <malloc.h>

#include "absl/strings/str_cat.h"
#include "common/files.h"
#include "common/hash.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "server/backend/compiler_input.h"
#include "server/worker/header_tree.h"

namespace gpucmp {
namespace {

std::string Key(const std::string& identity, const v1::ProgramSource& source) {
  return HashName(identity + HashName(source));
}

}  // namespace

ProgramCache::ProgramCache(Backend& backend, const v1::Device& device, DiskCache disk,
                           size_t capacity)
    : backend_(backend),
      // The worker's own file counts because it adds flags and text, and defines the image.
      identity_(absl::StrCat(FileIdentity("/proc/self/exe"), "\n", backend.CompilerIdentity(), "\n",
                             device.name(), "\n", device.driver(), "\n", device.architecture(),
                             "\n")),
      disk_(std::move(disk)),
      capacity_(capacity) {}

absl::StatusOr<ProgramCache::Found> ProgramCache::Get(const v1::ProgramSource& source) {
  if (ReadsOtherFiles(source)) return Build(source, std::nullopt);
  const std::string key = Key(identity_, source);
  const auto known = std::ranges::find(recent_, key, [](const auto& entry) { return entry.first; });
  if (known != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, known);
    return Found{known->second, v1::ColdCosts::MEMORY_CACHE};
  }
  ASSIGN_OR_RETURN(Found found, Build(source, disk_.Find(key)));
  if (found.origin == v1::ColdCosts::COMPILED) disk_.Store(key, found.loaded->program.image);
  if (found.loaded->program.image.has_state()) return found;
  recent_.emplace_front(key, found.loaded);
  if (recent_.size() > capacity_) recent_.pop_back();
  return found;
}

std::future<void> ProgramCache::CompileAhead(const v1::ProgramSource& source) const {
  return std::async(std::launch::async, [this, &source] {
    const std::string key = Key(identity_, source);
    if (ReadsOtherFiles(source) || disk_.Find(key)) return;
    const Stopwatch stopwatch;
    absl::StatusOr<Program> program = BuildWithHeaders(
        source, [&](const v1::ProgramSource& with_paths) -> absl::StatusOr<Program> {
          Program compiled;
          ASSIGN_OR_RETURN(compiled.image, backend_.Compile(with_paths));
          return compiled;
        });
    if (!program.ok()) return;
    program->image.set_build_ns(stopwatch.Nanoseconds());
    disk_.Store(key, program->image);
  });
}

absl::StatusOr<ProgramCache::Found> ProgramCache::Build(
    const v1::ProgramSource& source, const std::optional<v1::ProgramImage>& earlier) {
  const Stopwatch stopwatch;
  auto loaded = std::make_shared<LoadedProgram>();
  const auto build = [&](const v1::ProgramSource& with_paths) {
    return backend_.Build(with_paths, earlier ? &*earlier : nullptr);
  };
  ASSIGN_OR_RETURN(loaded->program, BuildWithHeaders(source, build));
  if (!earlier) {
    loaded->program.image.set_build_ns(stopwatch.Nanoseconds());
    // Compilers free much, in between what their drivers keep.
    malloc_trim(0);
  }
  return Found{loaded, earlier ? v1::ColdCosts::DISK_CACHE : v1::ColdCosts::COMPILED};
}

}  // namespace gpucmp
