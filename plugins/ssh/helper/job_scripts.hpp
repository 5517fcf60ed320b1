// A job on the machine is a temporary folder and a few shell processes:
//
//   in           a FIFO, which a sleeping `holder` keeps open between connections
//   fed          how many bytes of input have been written to it, updated when a feeder ends
//   feeding      the lock of the current feeder; `feeder` has its reader's pid, and `feed` the newest feeder's
//   out, err     what the command prints
//   exit         "exit CODE SIZE SIZE", once the whole tree has ended
//   lease        the `keeper` removes it, and ends the job if it has not come back
//   tty          the name of its terminal, if it has one
#pragma once

#include <array>
#include <cstdint>

#include "remote/job_order.hpp"

namespace toolhost::ssh {

/// Bytes of stdout and of stderr.
using Offsets = std::array<uint64_t, 2>;

class JobScripts {
 public:
  /// `runner` is the shell that will wait for the command.
  JobScripts(const JobOrder& order, const Tree& tree, int runner);

  std::string make_folder() const;
  /// Prints one line, and then lets go of its channel.
  std::string run(const std::string& terminal_size) const;
  /// Prints the output from there on, until its input ends.
  std::string follow(const Offsets& from) const;
  /// Ends the previous feeder, prints how many bytes the job has been given, and then gives it its own input.
  std::string feed() const;

  /// Runs each line of its input, and prints the exit file's line when that comes.
  std::string control() const;
  /// Prints "alive" or "gone". It frees the disk space of the output that has been `received`.
  std::string renew(const Offsets& received) const;
  static std::string close_input();
  static std::string interrupt();
  /// TERM. From then on, the end of control's input means KILL.
  static std::string stop();
  static std::string resize(const std::string& terminal_size);
  static std::string clean_up();

 private:
  const JobOrder& order_;
  Tree tree_;
  int runner_;
  std::string preamble_;
};

}  // namespace toolhost::ssh
