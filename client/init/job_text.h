#pragma once

#include <string>
#include <vector>

#include "client/init/draft.h"

namespace gpucmp {

// What all sources are compiled with.
struct BuildSettings {
  std::vector<std::string> flags;
  std::vector<std::string> include_dirs;  // From the job file.
};

// A job file of nothing but the sources, to ask for their kernels with.
std::string SourcesText(const std::vector<Listing>& listings, const BuildSettings& settings);

// The whole job file, with a comment at each guess.
std::string JobText(const Draft& draft, const BuildSettings& settings);

}  // namespace gpucmp
