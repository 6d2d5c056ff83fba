#include "server/daemon/planner/toolkits.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/api.h"
#include "common/job/limits.h"
#include "common/text.h"

namespace gpucmp {

absl::StatusOr<v1::Job> WithToolkits(v1::Job job, const std::vector<std::string>& versions) {
  if (versions.empty()) return job;
  const auto open = [](const v1::Variant& variant) {
    return variant.api() == v1::CUDA && variant.toolkit().empty() &&
           variant.source().format() == v1::Source::FORMAT_UNSPECIFIED;
  };
  for (const std::string& version : versions) {
    if (versions.size() > limits::kVariants) break;
    if (!RE2::FullMatch(version, R"(\d{1,3}(\.\d{1,3}){0,2})") ||
        std::ranges::count(versions, version) > 1) {
      return absl::InvalidArgumentError(
          "--toolkit takes different versions, such as 12.4,13.0, not " + Quote(version));
    }
  }
  const size_t count = std::ranges::count_if(job.variants(), open);
  if (count == 0 || job.variants_size() + count * (versions.size() - 1) > limits::kVariants) {
    return absl::InvalidArgumentError(absl::StrCat(
        "--toolkit: ", Place(job.file(), 0),
        count == 0 ? " has no CUDA source without a toolkit of its own"
                   : absl::StrCat(" would have more than ", limits::kVariants, " variants")));
  }
  for (const v1::Variant& variant : std::exchange(*job.mutable_variants(), {})) {
    for (size_t index = 0; index < (open(variant) ? versions.size() : 1); ++index) {
      v1::Variant& copy = *job.add_variants() = variant;
      if (!open(variant)) continue;
      copy.set_name(absl::StrCat(variant.name(), "@", versions[index]));
      copy.set_toolkit(versions[index]);
    }
  }
  return job;
}

absl::StatusOr<v1::Toolkit> FindToolkit(const std::string& version, const v1::Device& device) {
  std::vector<std::string> present;
  for (const v1::Toolkit& toolkit : SupportFor(device, v1::CUDA).toolkits()) {
    const std::string& own = present.emplace_back(toolkit.version());
    if (own == version || own.starts_with(version + ".") || version.starts_with(own + "."))
      return toolkit;
  }
  return absl::NotFoundError(absl::StrCat(
      "this host has no CUDA toolkit ", Quote(version), " that its driver supports, only ",
      absl::StrJoin(present, ", "), "; install it, and name its folder in GPUCMP_TOOLKITS"));
}

}  // namespace gpucmp
