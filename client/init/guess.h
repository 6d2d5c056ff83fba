// Sizes and values under which most kernels stay within their buffers.
#pragma once

#include <string>
#include <vector>

#include "client/init/draft.h"

namespace gpucmp {

// Text of the job file, and what is a guess in it.
struct Guess {
  std::string text;
  std::string doubt;
};

// The parameter n.
Guess GuessSize(const Draft& draft);

// The keys of an entry of [data].
Guess GuessDatum(const Draft& draft, const Draft::Datum& datum);

uint64_t MostGroupThreads(const Draft& draft);

std::vector<uint64_t> GuessGroup(const Draft::Step& step);

}  // namespace gpucmp
