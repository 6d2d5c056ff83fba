// The reports. Each makes a whole file, in which the run's failures appear too, and in which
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

// These take every result, however many there are, so they write the file piece by piece.
using Write = absl::FunctionRef<absl::Status(absl::string_view)>;
absl::Status WriteCsv(const Gathered& gathered, std::optional<double> threshold, Write write);
absl::Status WriteJunit(const Gathered& gathered, std::optional<double> threshold, Write write);

// Google Benchmark's JSON. It has no place for a threshold's verdict.
absl::Status WriteGbench(const Gathered& gathered, Write write);

// Before against after. `title` names the two runs.
std::string ToHtml(const FleetDiff& diff, const std::string& title);
std::string ToMarkdown(const v1::Diff& diff, const std::string& title);

}  // namespace gpucmp
