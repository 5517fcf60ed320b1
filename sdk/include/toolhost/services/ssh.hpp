// How Exec runs a command on another machine. Other plugins use Exec, or RemoteProgram to converse with one.
//
// The ssh plugin logs in and names a local program that stands in for the command: it has the command's
// streams, passes signals on, and ends as the command does. Exec runs that like any other program, so
// time-outs, output limits, logs and jobs work alike on every machine.
#pragma once

#include <sys/socket.h>

#include <toolhost/posix.hpp>
#include <toolhost/services/exec.hpp>

namespace toolhost {

/// Throws Error if the command cannot start.
struct Ssh {
  static constexpr const char* kName = "ssh";
  static constexpr const char* kProvider = "ssh";

  struct Request {
    Exec::Request command{};  // Its machine, command or argv, directory, env, user, sudo_password and keep.
    bool job = false;         // It survives a dropped connection, unless the machine runs Windows.
    bool terminal = false;    // For a job whose stand-in runs on a terminal.
    bool restarts = false;    // For a job whose stand-in will be run again.
    /// The reply may come while the remote shell still starts. If that fails, SshOutcome says why.
    bool overlap = false;

    static Fields<Request> fields() {
      return {arg(&Request::command, "command", ""), arg(&Request::job, "job", "").optional(),
              arg(&Request::terminal, "terminal", "").optional(), arg(&Request::restarts, "restarts", "").optional(),
              arg(&Request::overlap, "overlap", "").optional()};
    }
  };

  struct Reply {
    std::vector<std::string> argv{};
    std::map<std::string, std::string> env{};  // It may hold secrets.
    std::string machine{};                     // Its name.
    std::string ticket{};                      // For SshOutcome; a job has none.

    static Fields<Reply> fields() {
      return {arg(&Reply::argv, "argv", ""), arg(&Reply::env, "env", ""), arg(&Reply::machine, "machine", ""),
              arg(&Reply::ticket, "ticket", "")};
    }
  };
};

/// Ask after a stand-in has been killed, or has exited with 255. It waits until the machine has caught up.
struct SshOutcome {
  static constexpr const char* kName = "ssh_outcome";
  static constexpr const char* kProvider = "ssh";

  struct Request {
    std::string ticket{};
    static Fields<Request> fields() { return {arg(&Request::ticket, "ticket", "")}; }
  };

  struct Reply {
    std::string doubt{};  // Why the stand-in's end says nothing about the command's, or "".
    static Fields<Reply> fields() { return {arg(&Reply::doubt, "doubt", "")}; }
  };
};

/// A program on a machine, with a socket as its stdin and stdout. It holds a pooled connection while it lasts.
///
///   RemoteProgram engine(ssh({.command = {.argv = {"docker", "system", "dial-stdio"}, .machine = name}}, call));
///   write_all(engine.socket(), request);
class RemoteProgram {
 public:
  explicit RemoteProgram(const Ssh::Reply& stand_in) {
    auto [ours, theirs] = socket_pair();
    auto [our_errors, their_errors] = socket_pair();
    pid_ = spawn({.argv = stand_in.argv, .descriptors = {theirs.get(), theirs.get(), their_errors.get()}});
    socket_ = std::move(ours);
    errors_ = std::move(our_errors);
  }
  RemoteProgram(const RemoteProgram&) = delete;
  RemoteProgram& operator=(const RemoteProgram&) = delete;
  /// Closes its input, and ends it if it does not soon leave by itself.
  ~RemoteProgram() {
    socket_ = Fd();
    errors_ = Fd();
    reap(pid_, std::chrono::milliseconds(200));
  }

  /// It blocks. shutdown(SHUT_WR) ends the program's input, and a read of 0 means that the program has ended.
  int socket() const { return socket_.get(); }

  /// What it has written to stderr since the last look, with our own remarks. It does not wait.
  std::string errors() const {
    std::array<char, 4096> text{};
    const ssize_t got = recv(errors_.get(), text.data(), text.size(), MSG_DONTWAIT);
    return {text.data(), got > 0 ? static_cast<size_t>(got) : 0};
  }

 private:
  pid_t pid_ = 0;
  Fd socket_;
  Fd errors_;
};

}  // namespace toolhost
