#include "commands/broker_protocol.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

namespace toolhost::ssh {

bool send_json_line(int socket, const JsonText& message) {
  const std::string line = message.str() + '\n';
  for (std::string_view unsent = line; !unsent.empty();) {
    const ssize_t sent_bytes = TEMP_FAILURE_RETRY(send(socket, unsent.data(), unsent.size(), MSG_NOSIGNAL));
    if (sent_bytes < 0) return false;
    unsent.remove_prefix(sent_bytes);
  }
  return true;
}

std::optional<JsonDocument> receive_json_line(int socket, int cancel_fd) {
  std::string line;
  while (!line.ends_with('\n')) {
    if (cancel_fd >= 0 && wait_readable({socket, cancel_fd}) == cancel_fd) throw Cancelled();
    std::array<char, 8192> buffer;
    const ssize_t received_bytes = TEMP_FAILURE_RETRY(recv(socket, buffer.data(), buffer.size(), 0));
    if (received_bytes <= 0) return std::nullopt;
    line.append(buffer.data(), received_bytes);
  }
  return JsonDocument(line);
}

}  // namespace toolhost::ssh
