#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/report/exit_status.h"
#include "common/fleet/remarks.h"
#include "common/fleet/table.h"
#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// A run as it is kept in memory, which for a fleet is far less than all of it.
class Gathered {
 public:
  // Unless it is to `keep_all`, whole results are kept only while they are few, or of one device.
  Gathered(bool keep_all, std::optional<double> threshold);

  // The result must have its `definition`.
  void Add(const v1::Result& result, bool repeat);
  void Add(const v1::Failure& failure);
  void Add(const v1::Sweep& sweep);

  // All failures; all results, repeats and sweeps too while it is whole().
  const v1::Run& run() const { return run_; }
  bool whole() const { return whole_; }

  // Every result in brief.
  const FleetTable& table() const { return table_; }
  std::optional<double> threshold() const { return threshold_; }

  // Whether any result has been timed.
  bool measured() const { return measured_; }

  // The sound variants that do not pass the threshold.
  RemarkList Gated() const;

  // The results that stand out within their model and have no repeat yet, each by its place among
  // those that were added, repeats aside.
  std::vector<size_t> Suspects() const;

  // With outliers as findings.
  Exit exit() const;

 private:
  struct Refusal {
    uint32_t device;
    uint32_t kernel;
    bool slower;  // Or else undecided.
  };

  bool keep_all_;
  bool whole_ = true;
  bool measured_ = false;
  std::optional<double> threshold_;
  Exit exit_ = Exit::kOk;
  v1::Run run_;
  FleetTable table_;
  std::vector<Refusal> refusals_;
};

// Adds all of a saved run. InvalidArgument says what is wrong with the file.
absl::Status Gather(const std::string& path, Gathered& gathered);

// For a terminal: all devices on one screen, by model. The failures have been shown already.
std::string RenderFleet(const Gathered& gathered);

}  // namespace gpucmp
