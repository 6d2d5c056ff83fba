#include "server/daemon/audit.h"

#include <unistd.h>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "common/files.h"
#include "common/hash.h"

namespace gpucmp {

std::string LogLine(absl::string_view event, const LogFields& fields) {
  std::string line = absl::StrCat(
      absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone()), " ", event);
  for (const auto& [name, value] : fields) {
    // A pipe takes up to 4 KiB in one piece.
    if (!value.empty())
      absl::StrAppend(&line, " ", name, "=\"", absl::CEscape(value.substr(0, 240)), "\"");
  }
  return line + "\n";
}

void Log(absl::string_view event, const LogFields& fields) {
  WriteAll(STDERR_FILENO, LogLine(event, fields)).IgnoreError();
}

LogFields DescribeJob(const v1::BenchmarkRequest& request) {
  if (!request.has_job()) return {{"job", request.builtin()}, {"source", "built-in"}};
  std::string hashes;
  for (const v1::Variant& variant : request.job().variants())
    hashes += HashName(variant.source().content() + variant.headers().SerializeAsString());
  return {{"job", request.job().name()}, {"source", HashName(hashes)}};
}

std::string DescribeOutcome(const v1::BenchmarkResponse& response) {
  if (response.has_failure()) return response.failure().message();
  return absl::StrCat(response.result().device().index(), ":",
                      absl::StrJoin(response.result().variants(), ",",
                                    [](std::string* out, const v1::VariantResult& variant) {
                                      *out += v1::VariantResult::Status_Name(variant.status());
                                    }));
}

}  // namespace gpucmp
