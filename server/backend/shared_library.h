#pragma once

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"

namespace gpucmp {

// A library loaded at run time. It is never unloaded: GPU drivers do not survive that.
class SharedLibrary {
 public:
  static absl::StatusOr<SharedLibrary> Open(const std::string& name);

  // Points `function` at the symbol `name`.
  template <typename Function>
  absl::Status Bind(const char* name, Function*& function) const {
    function = reinterpret_cast<Function*>(Find(name));
    return function == nullptr ? Missing(name) : absl::OkStatus();
  }

  // The file that was loaded, with links resolved.
  std::filesystem::path Path() const;

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}
  void* Find(const char* name) const;
  absl::Status Missing(const char* name) const;

  void* handle_;
};

}  // namespace gpucmp
