#include "client/report/run_file.h"

#include <google/protobuf/util/json_util.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"

namespace gpucmp {

std::string ToJson(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  options.always_print_primitive_fields = true;
  std::string json;
  // It fails only on the well-known types, which gpucmp's messages do not use.
  static_cast<void>(google::protobuf::util::MessageToJsonString(message, &json, options));
  return json + "\n";
}

absl::StatusOr<RunFile> RunFile::Create(const std::string& path) {
  const std::string extension =
      absl::AsciiStrToLower(std::filesystem::path(path).extension().string());
  if (extension != ".json" && extension != ".run") {
    return absl::InvalidArgumentError(
        absl::StrCat("-o ", path, ": the name must end in .json or .run"));
  }
  std::error_code ignored;
  absl::StatusOr<PendingFile> file = PendingFile::Create(
      std::filesystem::is_symlink(path, ignored) ? std::filesystem::weakly_canonical(path, ignored)
                                                 : std::filesystem::path(path));
  if (!file.ok()) return absl::InvalidArgumentError(file.status().message());
  return RunFile(*std::move(file), extension == ".json");
}

absl::Status RunFile::Add(const v1::Run& part) {
  measured_ |= std::ranges::any_of(
      part.results(), [](const v1::Result& result) { return !result.rounds().empty(); });
  if (json_) return absl::OkStatus();
  RETURN_IF_ERROR(file_.Append(part.SerializeAsString()));
  return measured_ ? file_.Publish() : absl::OkStatus();
}

absl::Status RunFile::Finish(const v1::Run& whole) {
  if (!measured_ && file_.WouldReplace())
    return absl::AbortedError(
        "nothing was measured, so the file of -o still holds what it held before");
  if (json_) RETURN_IF_ERROR(file_.Append(ToJson(whole)));
  return file_.Publish();
}

}  // namespace gpucmp
