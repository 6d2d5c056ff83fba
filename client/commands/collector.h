#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "client/data/output_files.h"
#include "client/report/exit_status.h"
#include "client/report/gathered.h"
#include "client/report/run_file.h"
#include "client/schedule/ledger.h"
#include "client/store/run_log.h"
#include "common/stopwatch.h"

namespace gpucmp {

// Saves and shows what a run brings, as it arrives. A file or stream that fails does not stop the
// others.
class Collector final : public Sink {
 public:
  // What standard output gets.
  enum class View { kNothing, kJson, kEachResult, kSweeps, kSuite, kFleet };

  struct Settings {
    View view = View::kEachResult;
    bool spread = false;
    std::optional<double> threshold;
    std::optional<RunFile> file;
    std::optional<OutputFiles> outputs;
    std::optional<OutputFiles> code;
  };
  Collector(const Work& work, Settings settings);

  // Saves to a .run file too, and with `go_on` takes up what that holds.
  absl::Status OpenLog(const std::string& path, const v1::Beginning& beginning, bool go_on);
  // In place of that: keeps on disk what a farm's files and JSON will be made of.
  absl::Status OpenSpool();

  // From now on it wants these results again, by their places, as repeats.
  void Repeat(const std::vector<size_t>& results) { ledger_.Repeat(results); }

  const Gathered& gathered() const { return gathered_; }

  Exit Finish();

  bool WantsAnyOf(size_t route) override;
  bool Wants(const Spot& spot) override;
  void Enrol(const v1::Roster& roster) override;
  void Expect(size_t count) override;
  void Tell(const Spot& spot, const v1::Progress& progress) override;
  void PassOver(const v1::Failure& why) override;
  void Add(const Spot& spot, const v1::OutputChunk& chunk) override;
  void Add(const Spot& spot, v1::Result& result) override;
  void Add(const Spot& spot, const v1::Failure& failure) override;

 private:
  bool farm() const { return work_.routes.size() > 1; }
  std::vector<std::string> FileWords(const Spot& spot, const std::string& host, int device) const;
  void SaveCode(const Spot& spot, const v1::Result& result);
  void ShowResult(const v1::Result& result);
  void ShowCount();
  void ShowFailures();
  void AddSweeps();
  void Show(const std::string& text);

  const Work& work_;
  std::mutex mutex_;  // For the calls of a Sink.
  Settings settings_;
  Ledger ledger_;
  Gathered gathered_;
  std::optional<RunLog> log_;
  std::vector<v1::Failure> passed_over_;
  size_t expected_ = 0;
  size_t ended_ = 0;
  Stopwatch since_counted_;
  bool spools_ = false;  // The log is not the user's.
  bool shown_ = false;
  absl::Status saving_outputs_;
  absl::Status printing_;
};

}  // namespace gpucmp
