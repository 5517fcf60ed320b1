#pragma once

#include "helper/input_buffer.hpp"
#include "helper/job_scripts.hpp"

namespace toolhost::ssh {

/// Starts a job on a machine and stands in for it here: this process's streams, signals and exit code are
/// the job's. When the connection drops, it makes another and goes on from the same byte.
class Job {
 public:
  explicit Job(JobOrder order);

  /// Returns the exit code. Throws Error if the job cannot start, or its outcome is unknown.
  int run();

 private:
  void start();
  void attach();
  void detach();
  void follow();
  void wait(std::span<pollfd> others, Clock::time_point until);
  void pause_before_retry(Clock::duration time);
  void copy_output();
  void read_input();
  void send_input();
  /// False if the job is gone.
  bool hear_control();
  void hear_signal();
  void tell(const std::string& line);
  void log_in();
  void open(std::optional<Shell>& shell, const std::string& directory = {});
  Deadline deadline() const;

  const JobOrder order_;
  Fd signals_;
  std::optional<JobScripts> scripts_;
  std::vector<std::unique_ptr<Connection>> connections_;  // One, unless the server allows few sessions.
  std::optional<Shell> control_, output_, input_;
  bool prefers_openssh_ = false;
  Offsets received_{};
  std::optional<int> exit_code_;
  Offsets total_{};
  InputBuffer input_buffer_;
  std::optional<uint64_t> input_offset_;  // Of the next byte for `input_`. Unknown until its feeder reports it.
  bool input_delivered_ = false;
  bool input_ended_ = false;
  bool input_closed_ = false;
  bool stopping_ = false;
  Clock::time_point heard_at_;
};

}  // namespace toolhost::ssh
