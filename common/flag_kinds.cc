#include "common/flag_kinds.h"

#include <re2/re2.h>

namespace gpucmp::flags {

std::vector<std::string> Matching(const google::protobuf::RepeatedPtrField<std::string>& all,
                                  const std::string& kind) {
  const RE2 pattern(kind);
  std::vector<std::string> found(all.begin(), all.end());
  std::erase_if(found, [&](const std::string& flag) { return !RE2::FullMatch(flag, pattern); });
  return found;
}

}  // namespace gpucmp::flags
