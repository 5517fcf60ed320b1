// A job is a folder: job.json says what it is, state.json how it is doing, and the rest are its logs
// and its supervisor's socket.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <toolhost/call.hpp>

#include "common/state.hpp"

namespace toolhost::processes {

struct Record {
  std::string command{};
  std::string directory{};
  std::string caller{};
  std::string host{};        // The identity of the toolhost process that started it.
  std::string supervisor{};  // Its supervisor's identity.
  bool keep = false;
  bool pty = false;
  bool from_run = false;  // Only these keep their run.json, and can be started again.
  int64_t created_ms = 0;
  std::string machine{};  // Its name; "" is this one.

  static Fields<Record> fields();
};

/// A place in a job's two logs.
using Offsets = std::array<uint64_t, 2>;

struct Job {
  std::string id;
  std::string folder;
  Record record;
  State state{};
  bool lost = false;  // Its supervisor was killed, or the machine restarted, before it ended.

  /// Empty if the folder holds no job.
  static std::optional<Job> load(std::string id, std::string folder);
  void refresh();

  bool visible_to(const CallerInfo& caller) const { return caller.role == Role::admin || caller.id == record.caller; }
  pid_t supervisor_pid() const;
  /// A stand-in that had to be killed has not heard from its machine that the job ended.
  bool stop_unconfirmed() const {
    return !record.machine.empty() && state.status == Status::stopped && state.signal == "SIGKILL";
  }
  /// What has gone wrong around the job, if anything, in words.
  std::optional<std::string> trouble() const;

  std::string cursor_at(const Offsets& offsets) const;
  /// Throws Error for a cursor that this job never gave.
  Offsets offsets_in(std::string_view cursor) const;
};

/// Only a stdio client's end is the end of its toolhost. The command line's comes with every call.
inline bool keeps_jobs(const CallerInfo& caller) { return caller.interface != Interface::stdio; }

}  // namespace toolhost::processes
