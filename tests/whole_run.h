#pragma once

#include "client/store/saved_run.h"
#include "common/status_macros.h"

namespace gpucmp {

// All of a saved run at once.
inline absl::StatusOr<v1::Run> ReadRun(const std::string& path) {
  v1::Run run;
  run.set_format(kRunFormat);
  ASSIGN_OR_RETURN(const SavedRun saved,
                   ScanRun(path, [&](const v1::Result& result, uint32_t, bool repeat) {
                     *(repeat ? run.add_repeats() : run.add_results()) = result;
                   }));
  run.mutable_failures()->Assign(saved.failures.begin(), saved.failures.end());
  run.mutable_sweeps()->Assign(saved.sweeps.begin(), saved.sweeps.end());
  return run;
}

}  // namespace gpucmp
