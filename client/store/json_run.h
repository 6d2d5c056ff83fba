// A run as JSON, a few results at a time, since Protocol Buffers needs many times a text's size.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// With the .proto's field names, and zero values written out.
std::string ToJson(const google::protobuf::Message& message);

// Unknown fields are passed over.
bool FromJson(std::string_view json, google::protobuf::Message& message);

// The texts before and after the results of a run that is otherwise like `rest`, which has none.
std::pair<std::string, std::string> JsonAroundResults(const v1::Run& rest);

struct JsonRunParts {
  std::vector<std::string_view> results;
  std::string rest;  // The run with an empty list of results.
};

// If `json` is not well formed, then so is one of its parts.
JsonRunParts SplitJsonRun(std::string_view json);

}  // namespace gpucmp
