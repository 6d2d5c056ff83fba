#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/data/output_files.h"
#include "client/report/exit_status.h"
#include "client/report/run_file.h"

namespace gpucmp {

// Saves and shows what a run brings, as it arrives. A file or stream that fails does not stop the
// others.
class Collector {
 public:
  struct Settings {
    bool json = false;
    std::optional<double> threshold;
    std::vector<std::string> swept;  // The parameters.
    bool suite = false;              // One table at the end stands for all results.
    std::optional<RunFile> file;
    std::optional<OutputFiles> outputs;
    std::optional<OutputFiles> code;
  };
  explicit Collector(Settings settings) : settings_(std::move(settings)) {}

  void Add(const v1::Failure& failure);
  // `words` start the names of their files.
  void Add(const std::vector<std::string>& words, v1::Result result);
  void Add(const std::vector<std::string>& words, const v1::OutputChunk& chunk);

  // Follows all points of one job on one daemon.
  void EndJob();

  Exit Finish();

 private:
  void SaveCode(std::vector<std::string> words, const v1::VariantResult& variant);
  void Keep(v1::Run& part);
  void Show(const std::string& text);

  Settings settings_;
  v1::Run run_;
  int first_of_job_ = 0;  // An index into the results.
  bool shown_ = false;
  absl::Status saving_;
  absl::Status saving_outputs_;
  absl::Status printing_;
};

}  // namespace gpucmp
