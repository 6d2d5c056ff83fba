#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "client/report/table.h"
#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// One row for each of a device's results, below a row of headings: the job, its verdicts, and each
// variant's rate with its share of the peak. The first kSuiteTextColumns hold words.
std::vector<Row> SuiteRows(std::span<const v1::Result* const> results);

inline constexpr size_t kSuiteTextColumns = 2;

// For each device: that table, and then what is wrong with any result.
std::string RenderSuite(const v1::Run& run, std::optional<double> threshold);

}  // namespace gpucmp
