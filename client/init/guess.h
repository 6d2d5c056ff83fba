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

// How many dimensions of n elements the buffers get.
int RankOf(const Draft& draft);

Guess GuessSize(int rank);

// The keys of an entry of [data].
Guess GuessDatum(const Draft::Datum& datum, int rank);

std::vector<uint64_t> GuessGroup(const Draft::Step& step);

}  // namespace gpucmp
