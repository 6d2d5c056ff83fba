#include "common/message_stream.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>

#include "common/job/limits.h"
#include "common/status_macros.h"

namespace gpucmp {
namespace {

// Moves `size` bytes with `move`, which is send() or recv().
template <typename Move>
absl::Status Transfer(Move move, pollfd ready, char* bytes, size_t size,
                      const KeepWaiting& keep_waiting) {
  while (size > 0) {
    const ssize_t count =
        move(ready.fd, bytes, size, MSG_NOSIGNAL | (keep_waiting ? MSG_DONTWAIT : 0));
    if (count > 0) {
      bytes += count;
      size -= count;
    } else if (count < 0 && errno == EAGAIN) {
      RETURN_IF_ERROR(keep_waiting());
      poll(&ready, 1, 50);
    } else if (count == 0 || errno != EINTR) {
      return absl::UnavailableError("the channel is closed");
    }
  }
  return absl::OkStatus();
}

// Moves one byte with `move`, which is sendmsg() or recvmsg(), and `fd` beside it.
template <typename Move>
absl::Status TransferDescriptor(Move move, pollfd ready, int& fd, const KeepWaiting& keep_waiting) {
  const auto with_descriptor = [&](int socket, char* bytes, size_t size, int flags) {
    iovec data{bytes, size};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof fd)> control{};
    msghdr message{nullptr, 0, &data, 1, control.data(), control.size(), 0};
    cmsghdr* const header = CMSG_FIRSTHDR(&message);
    header->cmsg_len = CMSG_LEN(sizeof fd);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), &fd, sizeof fd);
    const ssize_t count = move(socket, &message, flags);
    std::memcpy(&fd, CMSG_DATA(header), sizeof fd);
    return count;
  };
  char byte = 0;
  return Transfer(with_descriptor, ready, &byte, 1, keep_waiting);
}

}  // namespace

absl::Status SendDescriptor(int socket, const Descriptor& file, const KeepWaiting& keep_waiting) {
  int fd = file.get();
  return TransferDescriptor(sendmsg, {socket, POLLOUT, 0}, fd, keep_waiting);
}

absl::StatusOr<Descriptor> ReceiveDescriptor(int socket) {
  int fd = -1;
  RETURN_IF_ERROR(TransferDescriptor(recvmsg, {socket, POLLIN, 0}, fd, nullptr));
  return Descriptor(fd);
}

absl::Status SendMessage(int socket, const google::protobuf::MessageLite& message,
                         const KeepWaiting& keep_waiting) {
  const auto size = static_cast<uint32_t>(message.ByteSizeLong());
  std::string frame(reinterpret_cast<const char*>(&size), sizeof size);
  message.AppendToString(&frame);
  return Transfer(send, {socket, POLLOUT, 0}, frame.data(), frame.size(), keep_waiting);
}

absl::Status ReceiveMessage(int socket, google::protobuf::MessageLite& message,
                            const KeepWaiting& keep_waiting) {
  const pollfd readable{socket, POLLIN, 0};
  uint32_t size = 0;
  RETURN_IF_ERROR(
      Transfer(recv, readable, reinterpret_cast<char*>(&size), sizeof size, keep_waiting));
  if (size > limits::kWorkerMessageBytes) return absl::DataLossError("sent too large a message");
  std::string bytes(size, '\0');
  RETURN_IF_ERROR(Transfer(recv, readable, bytes.data(), size, keep_waiting));
  return message.ParseFromString(bytes) ? absl::OkStatus()
                                        : absl::DataLossError("sent a garbled message");
}

}  // namespace gpucmp
