#include "server/daemon/audit.h"

#include <poll.h>
#include <unistd.h>

#include <mutex>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "common/files.h"
#include "common/hash.h"

namespace gpucmp {

namespace {

// Four such values fit into the 4 KiB that a pipe takes in one piece.
std::string Escape(absl::string_view value) {
  std::string escaped;
  for (size_t index = 0; index < value.size(); ++index) {
    if (escaped.size() >= 900) return escaped + "...";
    escaped += absl::CEscape(value.substr(index, 1));
  }
  return escaped;
}

}  // namespace

std::string LogLine(absl::string_view event, const LogFields& fields) {
  std::string line = absl::StrCat(
      absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone()), " ", event);
  for (const auto& [name, value] : fields) {
    if (!value.empty()) absl::StrAppend(&line, " ", name, "=\"", Escape(value), "\"");
  }
  return line + "\n";
}

void Log(absl::string_view event, LogFields fields) {
  static std::mutex mutex;
  static int lost = 0;
  const std::scoped_lock lock(mutex);
  if (lost > 0) fields.emplace_back("lines_lost", absl::StrCat(lost));
  pollfd out{STDERR_FILENO, POLLOUT, 0};
  const bool written =
      poll(&out, 1, lost > 0 ? 0 : 1000) == 1 && WriteAll(out.fd, LogLine(event, fields)).ok();
  lost = written ? 0 : lost + 1;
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
