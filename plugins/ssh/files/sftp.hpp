// Version 3 of SFTP, on a channel of either route. libssh2's own works on its sessions only, and in 1.10
// cannot replace a file in one step.
#pragma once

#include <cstdint>
#include <functional>
#include <map>

#include "transport/connection.hpp"

namespace toolhost::ssh {

struct Attributes {
  uint64_t size = 0;
  uint32_t mode = 0;  // With the type, as in st_mode.
  std::optional<std::pair<uint32_t, uint32_t>> owner{};
  int64_t modification_time = 0;  // Only for comparison: seconds over SFTP, and nanoseconds on this machine.
};

/// Each function throws Error with the server's reason, or Lost.
class Sftp {
 public:
  /// Gets the bytes so far. It may throw.
  using Progress = std::function<void(uint64_t bytes)>;

  Sftp(Connection& connection, const Deadline& deadline);

  std::string real_path(const std::string& path);
  /// Of a link itself. Empty if there is no such file.
  std::optional<Attributes> look_at(const std::string& path);
  Attributes get_attributes(const std::string& handle);
  /// Both return a handle. A new file is private.
  std::string open(const std::string& path);
  std::string create(const std::string& path);
  /// It stays open until finish().
  void open_folder(const std::string& path);
  /// SFTP follows links as it opens. This makes sure that what is open lies at the real `path`, and returns a name for
  /// it that no link can redirect. Without Linux's /proc, it cannot tell, and returns `path`.
  std::string pin(const std::string& path);
  /// Copy between a handle and a local file, from start to end. They return the size.
  uint64_t read(const std::string& handle, int into, const Progress& progress);
  uint64_t write(const std::string& handle, int from, const Progress& progress);
  /// Sets the mode, and the owner if that is allowed.
  void adopt(const std::string& handle, const Attributes& attributes);
  void close(const std::string& handle);
  void rename(const std::string& from, const std::string& to, bool replace);
  void remove(const std::string& path);
  /// Ends the session, so that the connection can be used again.
  void finish();

 private:
  class Reply;

  uint32_t send(uint8_t type, std::initializer_list<std::string_view> fields);
  Reply receive();
  Reply ask(uint8_t type, std::initializer_list<std::string_view> fields);

  Connection& connection_;
  std::unique_ptr<Channel> channel_;
  size_t taken_ = 0;  // Of the channel's output.
  uint32_t last_id_ = 0;
  bool renames_over_ = false;
};

}  // namespace toolhost::ssh
