// Messages between a daemon and its worker: each is its length, then its bytes.
#pragma once

#include <google/protobuf/message_lite.h>

#include <functional>

#include "absl/status/status.h"

namespace gpucmp {

// The descriptor at which a worker finds its daemon.
inline constexpr int kWorkerChannel = 3;

absl::Status SendMessage(int socket, const google::protobuf::MessageLite& message);

// While nothing arrives, calls `keep_waiting`, if set, twenty times a second, and returns its error
// if it has one. Fails with Unavailable once the other end is closed.
absl::Status ReceiveMessage(int socket, google::protobuf::MessageLite& message,
                            const std::function<absl::Status()>& keep_waiting);

}  // namespace gpucmp
