#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/report/causes.h"
#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

bool BothRan(const v1::Result& result, const v1::Comparison& comparison);

// Whether one of the two is sure to be faster.
bool HasGap(const v1::Comparison& comparison);

// False for a probe that has none to check, which is not worth a word.
bool HasOutputs(const v1::Result& result, const v1::Comparison& comparison);

// What the variant is beside its baseline, such as "1.67x faster".
std::string ShortVerdict(const v1::Comparison& comparison);

struct Answer {
  std::string verdict;  // A sentence or two. Further lines qualify the first.
  std::vector<Reason> reasons;
};

// Of a pair that ran.
Answer AnswerOf(const v1::Result& result, const v1::Comparison& comparison);

// The answer in words: one for each pair that ran, or else what little is known.
std::vector<Answer> AnswersOf(const v1::Result& result);

// The same, in lines that fit a terminal.
std::vector<std::string> Answers(const v1::Result& result);

// What a reader must know beside the figures: variants that did not run, findings, disturbances,
// and what the threshold made of each pair.
std::vector<std::string> Notes(const v1::Result& result, std::optional<double> threshold);

// Those notes that concern one of the result's variants.
std::vector<std::string> Notes(const v1::Result& result, const v1::VariantResult& variant,
                               std::optional<double> threshold);

}  // namespace gpucmp
