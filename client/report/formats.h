// The reports. Each returns a whole file, in which the run's failures appear too, and in which
// names and logs are text whatever they hold. docs/reports.md describes them.
#pragma once

#include <optional>
#include <string>

#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

std::string ToHtml(const v1::Run& run, std::optional<double> threshold);
std::string ToMarkdown(const v1::Run& run, std::optional<double> threshold);
std::string ToCsv(const v1::Run& run, std::optional<double> threshold);
std::string ToJunit(const v1::Run& run, std::optional<double> threshold);

// Google Benchmark's JSON. It has no place for a threshold's verdict.
std::string ToGbench(const v1::Run& run);

}  // namespace gpucmp
