#pragma once

#include <vector>

#include "server/explain/factor.h"
#include "server/explain/lab.h"

namespace gpucmp {

// What came of one factor's experiment.
struct Trial {
  v1::Experiment record;
  // It ran, did the same work and took the difference away, so its time says something.
  bool valid = false;
  // The part of the pair's gap that it closed; 0 unless that is sure and worth telling.
  double closed = 0;
  Pair after;
  Ratio left;  // The gap of `after`.
};

// Measures the pair and all factors' variants in one loop. The trials are in the factors' order.
std::vector<Trial> Try(const Pair& pair, const std::vector<Factor>& factors, Lab& lab);

// The part of a gap that a change from one ratio to another closes; 0 if it is too little to tell.
double PartClosed(double before, double after);

}  // namespace gpucmp
