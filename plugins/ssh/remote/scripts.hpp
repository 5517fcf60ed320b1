// The scripts that start a command on a machine, and that end it there.
#pragma once

#include <map>

#include "remote/shell.hpp"

namespace toolhost::ssh {

struct Program {
  std::string command{};  // Or argv.
  std::vector<std::string> argv{};
  std::map<std::string, std::string> env{};

  static Fields<Program> fields();
};

/// A command and all that it starts. On Linux, `id` in their environment gives away those that leave the group.
struct Tree {
  std::string id;
  int leader = 0;
};

/// POSIX: exports the variables.
std::string exports(const Program& program, const Tree& tree);
/// The same, and leaves the program and its arguments in "$@".
std::string arrange(const Program& program, const Tree& tree);

/// Runs the program on the channel's own streams.
std::string command_script(Dialect dialect, const Program& program, const Tree& tree);

/// POSIX: defines `members`, which prints pids, `signal NAME`, `kill_tree`, and `end_tree`: TERM, then KILL 2 s later.
std::string tree_functions(const Tree& tree);

/// Ends commands, one after another. It reads lines:
///
///   WATCH LEADER ID PID   a command is about to start, as PID
///   PROBE                 prints ID if PID has ended; not on Windows
///   CHECK                 prints "running" or "ended"; not on Windows
///   DONE                  it has ended by itself
///   TERM, KILL            for its whole tree
///
/// The end of its input ends the tree, after a TERM or while PID runs.
std::string guard_script(Dialect dialect);

}  // namespace toolhost::ssh
