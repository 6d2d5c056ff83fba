#include "client/report/saved_run.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/stubs/logging.h>
#include <google/protobuf/util/json_util.h>
#include <re2/re2.h>

#include <algorithm>
#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/report/run_file.h"
#include "common/files.h"

namespace gpucmp {
namespace {

// gpucmp writes the format first, so it can be read where the rest cannot. 0 if it is not there.
int LeadingFormat(const std::string& bytes) {
  int format = 0;
  if (RE2::PartialMatch(bytes.substr(0, 100), R"(^\s*\{\s*"format"\s*:\s*(\d+))", &format))
    return format;
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(bytes.data()),
                                                static_cast<int>(bytes.size()));
  constexpr uint32_t kFormatTag = v1::Run::kFormatFieldNumber << 3;
  return stream.ReadTag() == kFormatTag && stream.ReadVarintSizeAsInt(&format) ? format : 0;
}

bool Parse(const std::string& bytes, v1::Run& run) {
  const google::protobuf::LogSilencer silence;
  if (!absl::StartsWith(absl::StripLeadingAsciiWhitespace(bytes), "{"))
    return run.ParseFromString(bytes);
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  return google::protobuf::util::JsonStringToMessage(bytes, &run, options).ok();
}

// Whether all that one part of it says of another is so, as the reports take for granted.
bool HoldsTogether(const v1::Run& run) {
  const auto whole = [](const v1::Result& result) {
    return !result.variants().empty() &&
           std::ranges::all_of(result.variants(), [&](const v1::VariantResult& variant) {
             return variant.blocks_size() <= result.rounds_size();
           });
  };
  const auto within = [&](const v1::Sweep& sweep) {
    return !sweep.results().empty() && std::ranges::all_of(sweep.results(), [&](int index) {
      return index >= 0 && index < run.results_size();
    });
  };
  return std::ranges::all_of(run.results(), whole) && std::ranges::all_of(run.sweeps(), within);
}

}  // namespace

absl::StatusOr<v1::Run> ReadRun(const std::string& path) {
  // Protocol Buffers reads no more.
  const absl::StatusOr<std::string> bytes = ReadFile(path, std::numeric_limits<int>::max());
  if (!bytes.ok()) return absl::InvalidArgumentError(bytes.status().message());
  v1::Run run;
  const bool parsed = Parse(*bytes, run);
  const int format = parsed ? run.format() : LeadingFormat(*bytes);
  const auto refuse = [&](const std::string& why) {
    return absl::InvalidArgumentError(absl::StrCat(path, " ", why));
  };
  if (bytes->empty()) return refuse("is empty");
  if (format <= 0) return refuse("is not a run that gpucmp has saved as .run or .json");
  if (format > kRunFormat) {
    return refuse(absl::StrCat("has format ", format, ", and this gpucmp reads up to format ",
                               kRunFormat, "; use a newer gpucmp"));
  }
  if (!parsed || !HoldsTogether(run))
    return refuse("is cut off or damaged; copy it again, or repeat the run");
  if (run.results().empty() && run.failures().empty()) return refuse("holds no results");
  return run;
}

}  // namespace gpucmp
