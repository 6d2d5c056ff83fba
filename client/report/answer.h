#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

bool BothRan(const v1::Result& result, const v1::Comparison& comparison);

// What the variant is beside its baseline, such as "1.67x faster".
std::string ShortVerdict(const v1::Comparison& comparison);

// The answer in words: a sentence or two for each pair that ran.
std::vector<std::string> Answers(const v1::Result& result);

// What a reader must know beside the figures: variants that did not run, findings, disturbances,
// and what the threshold made of each pair.
std::vector<std::string> Notes(const v1::Result& result, std::optional<double> threshold);

}  // namespace gpucmp
