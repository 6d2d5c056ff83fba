#include "client/report/gathered.h"

#include "client/report/suite_summary.h"
#include "client/store/run_encoder.h"

namespace gpucmp {

Gathered::Gathered(bool /*keep_all*/, std::optional<double> threshold) : threshold_(threshold) {
  run_.set_format(kRunFormat);
}

void Gathered::Add(const v1::Result& result, bool repeat) {
  *(repeat ? run_.add_repeats() : run_.add_results()) = result;
}

void Gathered::Add(const v1::Failure& failure) { *run_.add_failures() = failure; }

void Gathered::Add(const v1::Sweep& sweep) { *run_.add_sweeps() = sweep; }

std::vector<size_t> Gathered::Suspects() const { return {}; }

Exit Gathered::exit() const { return ExitFor(run_, threshold_); }

std::string RenderFleet(const Gathered& gathered) {
  return RenderSuite(gathered.run(), std::nullopt);
}

}  // namespace gpucmp
