// The reports. Each returns a whole file, in which the run's failures appear too, and in which
// names and logs are text whatever they hold. docs/reports.md describes them.
#pragma once

#include <optional>
#include <string>

#include "client/report/gathered.h"
#include "common/fleet/diff.h"
#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

std::string ToHtml(const Gathered& gathered, std::optional<double> threshold);
std::string ToMarkdown(const Gathered& gathered, std::optional<double> threshold);
std::string ToCsv(const v1::Run& run, std::optional<double> threshold);
std::string ToJunit(const v1::Run& run, std::optional<double> threshold);

// Google Benchmark's JSON. It has no place for a threshold's verdict.
std::string ToGbench(const v1::Run& run);

// Before against after. `title` names the two runs.
std::string ToHtml(const FleetDiff& diff, const std::string& title);
std::string ToMarkdown(const v1::Diff& diff, const std::string& title);

}  // namespace gpucmp
