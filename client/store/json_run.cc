#include "client/store/json_run.h"

#include <google/protobuf/util/json_util.h>

#include <utility>

namespace gpucmp {
namespace {

constexpr std::string_view kResultsKey = R"("results")";

// The place of the quote that ends the string which starts at `start`, or else of the last byte.
size_t EndOfString(std::string_view json, size_t start) {
  size_t place = start + 1;
  while (place < json.size() && json[place] != '"') place += json[place] == '\\' ? 2 : 1;
  return std::min(place, json.size() - 1);
}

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

bool FromJson(std::string_view json, google::protobuf::Message& message) {
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  return google::protobuf::util::JsonStringToMessage({json.data(), json.size()}, &message, options)
      .ok();
}

std::pair<std::string, std::string> JsonAroundResults(const v1::Run& rest) {
  const std::string json = ToJson(rest);
  const size_t within = json.find('[', json.find(kResultsKey)) + 1;
  return {json.substr(0, within), json.substr(within)};
}

JsonRunParts SplitJsonRun(std::string_view json) {
  JsonRunParts parts;
  std::string_view key;
  size_t taken = 0;  // What lies before this is in `parts`.
  bool listing = false;
  int64_t depth = 0;
  for (size_t place = 0; place < json.size(); ++place) {
    const char byte = json[place];
    if (byte == '"') {
      const size_t start = std::exchange(place, EndOfString(json, place));
      if (depth == 1) key = json.substr(start, place + 1 - start);
    } else if (byte == '[' || byte == '{') {
      if (++depth != 2 || byte != '[' || key != kResultsKey) continue;
      listing = true;
      parts.rest += json.substr(taken, place + 1 - taken);
      taken = place + 1;
    } else if (byte == ',' || byte == ']' || byte == '}') {
      if (listing && depth == 2) {
        const std::string_view item = json.substr(taken, place - taken);
        listing = byte == ',';
        const bool none = !listing && parts.results.empty() &&
                          item.find_first_not_of(" \t\r\n") == std::string_view::npos;
        if (!none) parts.results.push_back(item);
        taken = place + (listing ? 1 : 0);
      }
      depth -= byte == ',' ? 0 : 1;
    }
  }
  if (!listing) parts.rest += json.substr(taken);
  return parts;
}

}  // namespace gpucmp
