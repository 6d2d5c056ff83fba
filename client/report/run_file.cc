#include "client/report/run_file.h"

#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "client/report/formats.h"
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

}  // namespace

std::string ToJson(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  options.always_print_primitive_fields = true;
  std::string json;
  // It fails only on the well-known types, which gpucmp's messages do not use.
  static_cast<void>(google::protobuf::util::MessageToJsonString(message, &json, options));
  return json + "\n";
}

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

std::string Render(const Gathered& gathered, Format format, std::optional<double> threshold) {
  const v1::Run& run = gathered.run();
  switch (format) {
    case Format::kRun:
      return run.SerializeAsString();
    case Format::kJson:
      return ToJson(run);
    case Format::kHtml:
      return ToHtml(gathered, threshold);
    case Format::kMarkdown:
      return ToMarkdown(gathered, threshold);
    case Format::kCsv:
      return ToCsv(run, threshold);
    case Format::kJunit:
      return ToJunit(run, threshold);
    case Format::kGbench:
      return ToGbench(run);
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
  return Write(gathered);
}

absl::Status RunFile::Write(const Gathered& gathered) {
  RETURN_IF_ERROR(file_.Append(Render(gathered, format_, threshold_)));
  return file_.Publish();
}

}  // namespace gpucmp
