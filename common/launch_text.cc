#include "common/launch_text.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace gpucmp {

std::string FormatGroup(const v1::Geometry& geometry) {
  return geometry.group().empty() ? "the driver's choice" : absl::StrJoin(geometry.group(), "×");
}

std::string FormatWidths(const google::protobuf::Map<uint32_t, uint32_t>& accesses) {
  const std::map<uint32_t, uint32_t, std::greater<>> sorted(accesses.begin(), accesses.end());
  if (sorted.empty()) return "none";
  return absl::StrJoin(sorted, ", ", [](std::string* out, const auto& entry) {
    absl::StrAppend(out, entry.second, " × ", entry.first, " B");
  });
}

}  // namespace gpucmp
