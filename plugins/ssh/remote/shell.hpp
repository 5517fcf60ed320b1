// A shell on the machine that is ready for one script.
//
// The login shell, whichever it is, reads one fixed command. That starts sh or PowerShell, which says that
// it is ready and reads a script from its input. So nothing of the caller's is quoted for fish, csh or cmd;
// and until the script is sent, nothing can have started.
#pragma once

#include "transport/connection.hpp"

namespace toolhost::ssh {

enum class Dialect : uint8_t { posix, powershell };

/// Who runs a script, and where.
struct Seat {
  std::string user{};  // Through sudo.
  std::string sudo_password{};
  std::string directory{};

  static Fields<Seat> fields();
};

class Shell {
 public:
  /// With an `os` of "", it tries sh and then PowerShell. Throws Failure or Lost.
  /// A login shell that is bash reads the script itself and goes on to `sequel`, which spares starting two more.
  Shell(Connection& connection, const std::string& os, const Deadline& deadline, const std::string& sequel = {});

  bool has_sequel() const { return has_sequel_; }
  /// Becomes the user and enters the folder. Throws Error.
  void take(const Seat& seat, const Deadline& deadline);
  /// What is sent after this is the script's input.
  void run(std::string_view script);
  /// Runs a script that prints nothing and returns, and makes ready for another. Throws Error with `failure`.
  void prepare(std::string_view script, std::string_view failure, const Deadline& deadline);
  /// Closes the input, and waits for the end.
  void finish(const Deadline& deadline);

  Connection& connection() const { return connection_; }
  Channel& channel() const { return *channel_; }
  std::unique_ptr<Channel> release() && { return std::move(channel_); }
  Dialect dialect() const { return dialect_; }
  /// The process that sshd started, which leads a process group.
  int leader() const { return leader_; }
  /// The shell that reads the script. Under sudo, it is not the leader.
  int pid() const { return pid_; }

 private:
  bool start(Dialect dialect, const std::string& command, const Deadline& deadline);
  void start_reader(const std::string& os, const Deadline& deadline);
  std::optional<int> take_ready_line(std::string& stream);
  bool await_ready(const Deadline& deadline, const std::string& password = {});
  std::string complaint() const;

  Connection& connection_;
  std::unique_ptr<Channel> channel_;
  Dialect dialect_ = Dialect::posix;
  int leader_ = 0;
  int pid_ = 0;
  bool has_sequel_ = false;
};

/// Any text as one word of a POSIX script, which must stay on one line.
std::string word(std::string_view text);

}  // namespace toolhost::ssh
