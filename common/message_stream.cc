#include "common/message_stream.h"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstdint>

#include "common/job/limits.h"
#include "common/status_macros.h"

namespace gpucmp {
namespace {

absl::Status Closed() { return absl::UnavailableError("the channel is closed"); }

absl::Status Receive(int socket, char* bytes, size_t size,
                     const std::function<absl::Status()>& keep_waiting) {
  while (size > 0) {
    pollfd readable{.fd = socket, .events = POLLIN, .revents = 0};
    if (keep_waiting && poll(&readable, 1, 50) <= 0) {
      RETURN_IF_ERROR(keep_waiting());
      continue;
    }
    const ssize_t count = recv(socket, bytes, size, 0);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return Closed();
    bytes += count;
    size -= count;
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status SendMessage(int socket, const google::protobuf::MessageLite& message) {
  const auto size = static_cast<uint32_t>(message.ByteSizeLong());
  std::string frame(reinterpret_cast<const char*>(&size), sizeof size);
  message.AppendToString(&frame);
  for (absl::string_view rest = frame; !rest.empty();) {
    const ssize_t count = send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return Closed();
    if (count > 0) rest.remove_prefix(count);
  }
  return absl::OkStatus();
}

absl::Status ReceiveMessage(int socket, google::protobuf::MessageLite& message,
                            const std::function<absl::Status()>& keep_waiting) {
  uint32_t size = 0;
  RETURN_IF_ERROR(Receive(socket, reinterpret_cast<char*>(&size), sizeof size, keep_waiting));
  if (size > limits::kMessageBytes) return absl::DataLossError("a message is too large");
  std::string bytes(size, '\0');
  RETURN_IF_ERROR(Receive(socket, bytes.data(), size, keep_waiting));
  return message.ParseFromString(bytes) ? absl::OkStatus()
                                        : absl::DataLossError("a message is garbled");
}

}  // namespace gpucmp
