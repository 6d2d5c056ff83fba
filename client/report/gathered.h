#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/report/exit_status.h"
#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// A run as it is kept in memory, which for a fleet is far less than all of it.
class Gathered {
 public:
  // Unless it is to `keep_all`, whole results are kept only while they are few.
  Gathered(bool keep_all, std::optional<double> threshold);

  void Add(const v1::Result& result, bool repeat);
  void Add(const v1::Failure& failure);
  void Add(const v1::Sweep& sweep);

  // All failures; all results, repeats and sweeps too while it is whole().
  const v1::Run& run() const { return run_; }
  bool whole() const { return whole_; }

  // The results that stand out within their model and have no repeat yet, each by its place among
  // those that were added, repeats aside.
  std::vector<size_t> Suspects() const;

  // With outliers as findings.
  Exit exit() const;

 private:
  bool whole_ = true;
  std::optional<double> threshold_;
  v1::Run run_;
};

// For a terminal: all devices on one screen, by model. The failures have been shown already.
std::string RenderFleet(const Gathered& gathered);

}  // namespace gpucmp
