#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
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

  // Names a saved run that starts with the same results, for when they are not all kept here.
  void ReplayFrom(std::string path) { source_ = std::move(path); }

  // Gives all results in order, some at a time. Returns the rest of the run.
  using Batch = std::span<const v1::Result* const>;
  absl::StatusOr<v1::Run> Replay(absl::FunctionRef<absl::Status(Batch)> take) const;

  // The names of all results' parameters.
  const std::set<std::string>& parameters() const { return parameters_; }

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
  std::string source_;
  std::set<std::string> parameters_;
  FleetTable table_;
  std::vector<Refusal> refusals_;
};

// Adds all of a saved run. InvalidArgument says what is wrong with the file.
absl::Status Gather(const std::string& path, Gathered& gathered);

// For a terminal: all devices on one screen, by model. The failures have been shown already.
std::string RenderFleet(const Gathered& gathered);

}  // namespace gpucmp
