#include "commands/descriptor_passing.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace toolhost::ssh {

bool send_descriptor(int socket, int descriptor) {
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof descriptor)> control{};
  char byte = 0;
  iovec data{&byte, 1};
  msghdr message{nullptr, 0, &data, 1, control.data(), control.size(), 0};
  const cmsghdr header{.cmsg_len = CMSG_LEN(sizeof descriptor), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(control.data(), &header, sizeof header);
  std::memcpy(control.data() + CMSG_LEN(0), &descriptor, sizeof descriptor);
  return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) == 1;
}

std::optional<std::vector<Fd>> receive_descriptors(int socket) {
  constexpr size_t kMaxDescriptorCount = 3;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(kMaxDescriptorCount * sizeof(int))> control{};
  char byte = 0;
  iovec data{&byte, 1};
  msghdr message{nullptr, 0, &data, 1, control.data(), control.size(), 0};
  if (TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC)) != 1) return std::nullopt;
  std::vector<Fd> descriptors;
  const cmsghdr* header = CMSG_FIRSTHDR(&message);
  for (size_t offset = CMSG_LEN(0); header != nullptr && offset < header->cmsg_len; offset += sizeof(int)) {
    int descriptor = -1;
    std::memcpy(&descriptor, control.data() + offset, sizeof descriptor);
    descriptors.emplace_back(descriptor);
  }
  return descriptors;
}

}  // namespace toolhost::ssh
