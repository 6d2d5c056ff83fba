// Messages between a daemon and its worker: each is its length, then its bytes.
#pragma once

#include <google/protobuf/message_lite.h>

#include <functional>

#include "absl/status/statusor.h"
#include "common/descriptor.h"

namespace gpucmp {

// The descriptor at which a worker finds its daemon.
inline constexpr int kWorkerChannel = 3;

// Called whenever a transfer has to wait, and twenty times a second while it does. An error ends
// the transfer with that error.
using KeepWaiting = std::function<absl::Status()>;

// Without `keep_waiting` both wait for good. They fail with Unavailable once the other end is
// closed, and with DataLoss for what is no message.
absl::Status SendMessage(int socket, const google::protobuf::MessageLite& message,
                         const KeepWaiting& keep_waiting);
absl::Status ReceiveMessage(int socket, google::protobuf::MessageLite& message,
                            const KeepWaiting& keep_waiting);

// The same for a copy of a descriptor.
absl::Status SendDescriptor(int socket, const Descriptor& file, const KeepWaiting& keep_waiting);
absl::StatusOr<Descriptor> ReceiveDescriptor(int socket);

}  // namespace gpucmp
