#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "gpucmp/v1/service.pb.h"

namespace gpucmp {

using LogFields = std::vector<std::pair<const char*, std::string>>;

// One line, with its end: the time, the event, and name="value" for each field that has a value.
// Values are cut short and escaped to printable ASCII, so none can forge a field or a line.
std::string LogLine(absl::string_view event, const LogFields& fields);

// Writes that to standard error in one piece. A reader that stalls for a second costs lines rather
// than hanging the daemon, and the next line that it gets says how many.
void Log(absl::string_view event, LogFields fields);

// What the audit line says of the job. Of submitted source it has only a hash.
LogFields DescribeJob(const v1::BenchmarkRequest& request);

// What it says of one device's result or failure, such as "0:OK,FAULTED".
std::string DescribeOutcome(const v1::BenchmarkResponse& response);

}  // namespace gpucmp
