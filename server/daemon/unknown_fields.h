#pragma once

#include <google/protobuf/message.h>

#include <optional>
#include <string>

namespace gpucmp {

// A field anywhere in `message` that this build does not know, as "gpucmp.v1.Job#12". Its name is
// not on the wire; the newer client that sent it can look that up.
std::optional<std::string> FindUnknownField(const google::protobuf::Message& message);

}  // namespace gpucmp
