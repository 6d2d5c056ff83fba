#include "server/backend/shared_library.h"

#include <dlfcn.h>
#include <link.h>

#include "absl/strings/str_cat.h"
#include "common/text.h"

namespace gpucmp {

absl::StatusOr<SharedLibrary> SharedLibrary::Open(const std::string& name) {
  void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) return absl::NotFoundError(ValidUtf8(dlerror()));
  return SharedLibrary(handle);
}

std::filesystem::path SharedLibrary::Path() const {
  const link_map* map = nullptr;
  dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map));
  std::error_code ignored;
  return std::filesystem::weakly_canonical(map->l_name, ignored);
}

void* SharedLibrary::Find(const char* name) const { return dlsym(handle_, name); }

absl::Status SharedLibrary::Missing(const char* name) const {
  return absl::FailedPreconditionError(
      absl::StrCat(ValidUtf8(Path().string()), " is too old: it has no ", name));
}

}  // namespace gpucmp
