#pragma once

#include <optional>
#include <string>

#include "jobs/logs.hpp"

namespace toolhost::processes {

/// Whether anything listens on a port of a job's machine. Empty for this machine.
using PortProbe = std::function<bool(int port)>;

/// What a new job must do to count as ready: run's `wait_for`.
class Readiness {
 public:
  /// Make it before the job starts. Throws Error for a bad port or pattern.
  Readiness(const std::string& wait_for, PortProbe remote);

  bool waits_for_exit() const { return exit_; }

  /// False if the job ends first or the time is up, and so always when there is nothing to wait for.
  /// The job's output starts at `from`.
  bool await(Job& job, const Offsets& from, Patience& patience, const Mask& mask) const;

 private:
  bool port_is_open(const Job& job) const;

  bool exit_ = false;
  PortProbe remote_;
  std::optional<int> port_;
  bool port_was_taken_ = false;
  std::optional<Pattern> pattern_;
};

/// Whether the command has failed by itself, with no restart to come.
bool has_failed(const Job& job);

}  // namespace toolhost::processes
