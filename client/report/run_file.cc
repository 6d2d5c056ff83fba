#include "client/report/run_file.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "client/report/cases.h"
#include "client/store/run_log.h"
#include "common/spelling.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {
namespace {

struct Naming {
  Format format;
  std::string_view name;
  std::string_view extension;
};

// The first with an extension is the one that it stands for.
constexpr auto kFormats = std::to_array<Naming>({{Format::kRun, "run", ".run"},
                                                 {Format::kJson, "json", ".json"},
                                                 {Format::kHtml, "html", ".html"},
                                                 {Format::kMarkdown, "md", ".md"},
                                                 {Format::kCsv, "csv", ".csv"},
                                                 {Format::kJunit, "junit", ".xml"},
                                                 {Format::kGbench, "gbench", ".json"}});

absl::Status WriteJson(const Gathered& gathered, Write write) {
  v1::Run start;
  start.set_format(kRunFormat);
  RETURN_IF_ERROR(write(JsonAroundResults(start).first));
  bool begun = false;
  const auto write_results = [&](Gathered::Batch results) {
    const auto render = [&, first = !std::exchange(begun, true)](size_t index) {
      std::string json = ToJson(*results[index]);
      json.pop_back();
      return first && index == 0 ? json : "," + json;
    };
    return WriteEach(results.size(), render, write);
  };
  ASSIGN_OR_RETURN(const v1::Run rest, gathered.Replay(write_results));
  return write(JsonAroundResults(rest).second);
}

absl::Status WriteStored(const Gathered& gathered, Write write) {
  RETURN_IF_ERROR(write(RunEncoder::Encode(v1::Beginning())));
  RunEncoder encoder;
  const auto encode = [&](v1::Result result, bool repeat) {
    return encoder.Encode(result, RunEncoder::Split(result), 0, repeat);
  };
  const auto write_results = [&](Gathered::Batch results) {
    std::string bytes;
    for (const v1::Result* result : results) bytes += encode(*result, false);
    return write(bytes);
  };
  ASSIGN_OR_RETURN(const v1::Run rest, gathered.Replay(write_results));
  std::string bytes;
  for (const v1::Result& repeat : rest.repeats()) bytes += encode(repeat, true);
  for (const v1::Failure& failure : rest.failures()) bytes += RunEncoder::Encode(failure);
  for (const v1::Sweep& sweep : rest.sweeps()) bytes += RunEncoder::Encode(sweep);
  return write(bytes + RunEncoder::Encode(v1::Ending()));
}

}  // namespace

absl::StatusOr<Format> ChooseFormat(const std::string& path, const std::string& name) {
  if (path.empty() && name.empty()) return Format::kMarkdown;
  const std::string extension =
      absl::AsciiStrToLower(std::filesystem::path(path).extension().string());
  std::vector<std::string> names;
  for (const Naming& known : kFormats) {
    if (name.empty() ? known.extension == extension : known.name == name) return known.format;
    names.emplace_back(known.name);
  }
  if (!name.empty())
    return absl::InvalidArgumentError("unknown --format " + Quote(name) + Suggest(name, names));
  return absl::InvalidArgumentError(absl::StrCat(
      "-o ", path,
      ": without --format, the name must end in .json or .run, or in .html, .md, .csv or .xml"));
}

absl::Status CheckNotReplaced(const std::string& run, const std::string& output) {
  if (std::error_code ignored; std::filesystem::equivalent(run, output, ignored))
    return absl::InvalidArgumentError("-o would replace the run itself, " + run);
  return absl::OkStatus();
}

absl::Status Render(const Gathered& gathered, Format format, std::optional<double> threshold,
                    Write write) {
  switch (format) {
    case Format::kRun:
      return WriteStored(gathered, write);
    case Format::kJson:
      return WriteJson(gathered, write);
    case Format::kHtml:
      return write(ToHtml(gathered, threshold));
    case Format::kMarkdown:
      return write(ToMarkdown(gathered, threshold));
    case Format::kCsv:
      return WriteCsv(gathered, threshold, write);
    case Format::kJunit:
      return WriteJunit(gathered, threshold, write);
    case Format::kGbench:
      return WriteGbench(gathered, write);
  }
  std::unreachable();
}

absl::StatusOr<RunFile> RunFile::Create(const std::string& path, const std::string& format,
                                        std::optional<double> threshold) {
  ASSIGN_OR_RETURN(const Format chosen, ChooseFormat(path, format));
  ASSIGN_OR_RETURN(PendingFile file, CreateOutput(path));
  return RunFile(std::move(file), chosen, threshold);
}

absl::Status RunFile::Finish(const Gathered& gathered) {
  // An earlier JUnit file would tell a CI system that all is well.
  if (!gathered.measured() && format_ != Format::kJunit && file_.WouldReplace())
    return NothingToSave();
  return Save(gathered);
}

absl::Status RunFile::Save(const Gathered& gathered) {
  RETURN_IF_ERROR(Render(gathered, format_, threshold_,
                         [&](absl::string_view bytes) { return file_.Append(bytes); }));
  return file_.Publish();
}

}  // namespace gpucmp
