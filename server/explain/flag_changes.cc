#include "server/explain/flag_changes.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/flag_kinds.h"

namespace gpucmp {

Flags FlagsOf(const Subject& subject, const std::string& kind) {
  return flags::Matching(subject.program().options(), kind);
}

std::string Join(const Flags& flags) { return absl::StrJoin(flags, " "); }

std::string ValueOf(const std::string& flag) { return flag.substr(flag.rfind('=') + 1); }

std::string RegisterLimit(v1::Api api, const std::string& most) {
  return absl::StrCat(api == v1::CUDA ? "" : "-cl-nv", "-maxrregcount=", most);
}

v1::VariantPlan With(const Subject& subject, const Flags& removed, const Flags& added) {
  v1::VariantPlan plan = subject.plan;
  plan.mutable_program()->clear_options();
  for (const std::string& flag : subject.program().options()) {
    if (!std::ranges::contains(removed, flag)) plan.mutable_program()->add_options(flag);
  }
  for (const std::string& flag : added) plan.mutable_program()->add_options(flag);
  return plan;
}

Factor Change(const Pair& pair, v1::Cause::Kind kind, std::string tag, std::string summary,
              const Flags& removed, const Flags& added) {
  const std::string options = absl::StrCat("the options of ", pair.slow.name);
  return {.kind = kind,
          .tag = std::move(tag),
          .summary = std::move(summary),
          .fix = added.empty()     ? absl::StrCat("remove ", Join(removed), " from ", options)
                 : removed.empty() ? absl::StrCat("add ", Join(added), " to ", options)
                                   : absl::StrCat("replace ", Join(removed), " with ", Join(added),
                                                  " in ", options),
          .slow = With(pair.slow, removed, added)};
}

}  // namespace gpucmp
