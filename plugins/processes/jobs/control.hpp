// Talking to a job's supervisor, whichever toolhost started it.
#pragma once

#include <vector>

#include "commands/patience.hpp"
#include "common/protocol.hpp"
#include "jobs/job.hpp"

namespace toolhost::processes {

/// Wakes a call when a job changes. Make it before looking at the job, so that no change is missed.
class Watch {
 public:
  /// `what` is Kind::watch_state or Kind::watch_output.
  Watch(const Job& job, Kind what);

  /// False once the time is up, or after `silence` without a change. Throws Error on cancellation.
  bool wait(Patience& patience, std::optional<milliseconds> silence = {});

 private:
  Fd socket_;
};

/// Has the supervisor send TERM now, and KILL after `grace`.
void begin_stop(Job& job, milliseconds grace);
/// Stops them all at once, waits until they are over, and refreshes them. Throws Error for one that will not end.
void stop_jobs(std::vector<Job>& jobs, milliseconds grace, const Call& call);
void stop_job(Job& job, milliseconds grace, const Call& call);

/// Throws Error if the job cannot take it.
void send_to_job(const Job& job, const Input& input, std::string_view bytes);

}  // namespace toolhost::processes
