#include "common/protocol.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <numeric>

#include "common/files.hpp"

namespace toolhost::processes {
namespace {

struct Header {
  uint32_t kind = 0;
  uint32_t count = 0;
  std::array<uint32_t, 8> sizes{};
};

bool receive_exactly(int socket, void* buffer, size_t size) {
  for (size_t have = 0; have < size;) {
    const ssize_t got = recv(socket, static_cast<char*>(buffer) + have, size - have, 0);
    if (got == 0 || (got < 0 && errno != EINTR)) return false;
    if (got > 0) have += got;
  }
  return true;
}

Fd control_socket(const std::string& folder, int (*attach)(int, const sockaddr*, socklen_t)) {
  // An address holds 108 bytes, which a state folder's path may exceed; a descriptor's never does.
  const Fd place = open_file(folder, O_PATH | O_DIRECTORY);
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  cat("/proc/self/fd/", place.get(), "/control").copy(address.sun_path, sizeof address.sun_path - 1);
  Fd end(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  return attach(end.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 ? std::move(end) : Fd();
}

}  // namespace

bool send_message(int socket, Kind kind, std::initializer_list<std::string_view> parts) {
  Header header{.kind = static_cast<uint32_t>(kind)};
  for (const std::string_view part : parts) header.sizes.at(header.count++) = static_cast<uint32_t>(part.size());
  std::string bytes(reinterpret_cast<const char*>(&header), sizeof header);
  for (const std::string_view part : parts) bytes += part;
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t sent = send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) rest.remove_prefix(sent);
  }
  return true;
}

std::optional<Message> receive_message(int socket) {
  Header header;
  if (!receive_exactly(socket, &header, sizeof header) || header.count > header.sizes.size()) return std::nullopt;
  std::string bytes(std::accumulate(header.sizes.begin(), header.sizes.end(), size_t{0}), '\0');
  if (!receive_exactly(socket, bytes.data(), bytes.size())) return std::nullopt;
  Message message{static_cast<Kind>(header.kind), {}};
  for (size_t part = 0, at = 0; part < header.count; at += header.sizes[part++]) {
    message.parts.emplace_back(bytes, at, header.sizes[part]);
  }
  return message;
}

Fd listen_in(const std::string& folder) {
  unlink(cat(folder, "/control").c_str());
  Fd listener = control_socket(folder, bind);
  return listen(listener.get(), SOMAXCONN) == 0 ? std::move(listener) : Fd();
}

Fd connect_in(const std::string& folder) { return control_socket(folder, connect); }

Fields<Launch> Launch::fields() {
  return {arg(&Launch::argv, "argv", ""),
          arg(&Launch::directory, "directory", ""),
          arg(&Launch::env, "env", ""),
          arg(&Launch::path, "path", ""),
          arg(&Launch::user, "user", ""),
          arg(&Launch::sudo_password, "sudo_password", ""),
          arg(&Launch::open_input, "open_input", ""),
          arg(&Launch::pty, "pty", ""),
          arg(&Launch::timeout_ms, "timeout_ms", ""),
          arg(&Launch::restart, "restart", ""),
          arg(&Launch::max_restarts, "max_restarts", ""),
          arg(&Launch::capture_bytes, "capture_bytes", ""),
          arg(&Launch::secrets, "secrets", "")};
}

Fields<Recording> Recording::fields() {
  return {arg(&Recording::folder, "folder", ""), arg(&Recording::job_bytes, "job_bytes", ""),
          arg(&Recording::total_bytes, "total_bytes", ""), arg(&Recording::restarts, "restarts", "")};
}

Fields<FallbackJob::File> FallbackJob::File::fields() {
  return {arg(&File::path, "path", ""), arg(&File::content, "content", "")};
}

Fields<FallbackJob> FallbackJob::fields() {
  return {arg(&FallbackJob::recording, "recording", ""), arg(&FallbackJob::files, "files", "")};
}

Fields<Release> Release::fields() { return {arg(&Release::keep, "keep", "")}; }

Fields<Input> Input::fields() {
  return {arg(&Input::rows, "rows", ""), arg(&Input::columns, "columns", ""), arg(&Input::interrupt, "interrupt", ""),
          arg(&Input::close, "close", "")};
}

}  // namespace toolhost::processes
