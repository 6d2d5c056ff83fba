#include "server/daemon/planner/geometry.h"

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {
namespace {

using Sizes = google::protobuf::RepeatedPtrField<v1::Expression>;

absl::Status CheckShape(const v1::Launch& launch, const v1::Variant& variant, const Scope& scope) {
  if (launch.kernel().empty()) {
    return scope.Error(variant.line(),
                       absl::StrCat("the launch of variant ", Quote(variant.name()),
                                    " names no kernel; add kernel = \"NAME\" to it"));
  }
  const Sizes& extent = launch.grid().empty() ? launch.threads() : launch.grid();
  if (extent.empty()) {
    return scope.Error(launch.kernel_line(),
                       absl::StrCat("the launch of variant ", Quote(variant.name()),
                                    " has no size; add threads = [\"n\"], or grid"));
  }
  const int line = extent[0].line();
  if (!launch.grid().empty() && !launch.threads().empty()) {
    return scope.Error(line, "give threads (work-items in all) or grid (groups), not both");
  }
  if (!launch.grid().empty() && launch.group().empty()) {
    return scope.Error(line, "grid counts groups, so their size is needed; add group = [256]");
  }
  if (extent.size() > 3) return scope.Error(line, "a launch has at most three dimensions");
  if (!launch.group().empty() && launch.group().size() != extent.size()) {
    return scope.Error(
        launch.group(0).line(),
        absl::StrCat("group has ", Plural(launch.group_size(), "dimension"),
                     ", but the launch has ", extent.size(), "; give both the same number"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::optional<v1::Geometry>> PlanGeometry(const v1::Launch& launch,
                                                         const v1::Variant& variant, Scope& scope) {
  RETURN_IF_ERROR(CheckShape(launch, variant, scope));
  const bool in_groups = !launch.grid().empty();
  const Sizes& extent = in_groups ? launch.grid() : launch.threads();
  v1::Geometry geometry;
  double requested = 1;
  for (int axis = 0; axis < extent.size(); ++axis) {
    const char* const key = in_groups ? "grid" : "threads";
    if (launch.has_loop() && scope.Value(extent[axis], key).value_or(1) <= 0) return std::nullopt;
    ASSIGN_OR_RETURN(const uint64_t size, scope.Count(extent[axis], key, 1));
    uint64_t group = 1;
    if (!launch.group().empty()) {
      ASSIGN_OR_RETURN(group, scope.Count(launch.group(axis), "group", 1));
      geometry.add_group(group);
    }
    requested *= static_cast<double>(size) * (in_groups ? static_cast<double>(group) : 1);
    if (requested > 0x1p53)
      return scope.Error(extent[axis].line(), "a launch has at most 2^53 threads");
    geometry.add_threads(group * (in_groups ? size : (size + group - 1) / group));
  }
  geometry.set_requested_threads(requested);
  if (launch.has_shared_bytes() && variant.api() == v1::CUDA) {
    ASSIGN_OR_RETURN(const uint64_t bytes, scope.Count(launch.shared_bytes(), "shared_bytes", 0));
    if (bytes > INT32_MAX)
      return scope.Error(launch.shared_bytes().line(), "shared_bytes is more than any GPU has");
    geometry.set_dynamic_shared_bytes(bytes);
  }
  return geometry;
}

}  // namespace gpucmp
