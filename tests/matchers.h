#pragma once

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

#include <string>

#include "absl/status/statusor.h"

namespace gpucmp {

inline absl::Status StatusOf(const absl::Status& status) { return status; }

template <typename Value>
absl::Status StatusOf(const absl::StatusOr<Value>& value) {
  return value.status();
}

// The message of an error, or "OK".
template <typename Outcome>
std::string ErrorOf(const Outcome& outcome) {
  return outcome.ok() ? "OK" : std::string(StatusOf(outcome).message());
}

// A message from its text form.
template <typename Message>
Message Parse(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
  return message;
}

}  // namespace gpucmp
