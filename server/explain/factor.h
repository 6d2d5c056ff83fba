// The differences between two variants that an experiment can take away.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "server/explain/subject.h"

namespace gpucmp {

struct Factor {
  v1::Cause::Kind kind = v1::Cause::KIND_UNSPECIFIED;
  std::string tag;  // A word for the names of its variants.
  std::string summary;
  std::string fix;
  // The variants with the difference gone. One that is absent stays as it is.
  std::optional<v1::VariantPlan> slow = std::nullopt;
  std::optional<v1::VariantPlan> fast = std::nullopt;
  // The change is one that could speed up any kernel. So `fast` gets it too, and must not gain.
  bool control = false;
  // It is made by a pattern, so only outputs can show that the work is still the same.
  bool needs_outputs = false;
  // Where given, the change must bring the slow one's figure at least halfway to the fast one's.
  std::function<double(const Subject&)> figure = nullptr;
};

// Each list has the smaller changes first.
void AddFlagFactors(const Pair& pair, std::vector<Factor>& factors);
void AddLaunchFactors(const Pair& pair, std::vector<Factor>& factors);
void AddCodeFactors(const Pair& pair, std::vector<Factor>& factors);
void AddLoopFactors(const Pair& pair, std::vector<Factor>& factors);
void AddCacheFactors(const Pair& pair, std::vector<Factor>& factors);

// Defines, compilers and flags whose names do not tell what they change. They have no kind.
std::vector<Factor> BlindFactors(const Pair& pair);

// Whether their numbers of threads or of launches differ enough to matter.
bool ThreadCountsDiffer(const Pair& pair);

// Whether those or their groups do.
bool LaunchesDiffer(const Pair& pair);

// Such as "cuda starts 4,096 threads in groups of 32, and opencl 64 in groups of 64".
std::string DescribeLaunches(const Pair& pair);

}  // namespace gpucmp
