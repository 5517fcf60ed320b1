#pragma once

#include <optional>
#include <toolhost/posix.hpp>
#include <vector>

#include "supervisor/command.hpp"

namespace toolhost::processes {

/// Connects a Command to the toolhost that started us and, once it is a job, to its folder and clients.
class Supervisor {
 public:
  /// `host_process` is readable once that toolhost has ended.
  Supervisor(Fd host_socket, Fd host_process, Fd signals);

  /// Returns when no command is left and none can come.
  void run();

 private:
  struct Client {
    Fd socket;
    Kind asked = Kind::done;
  };

  void wait_and_dispatch();
  void hear_host();
  void hear_signals();
  void hear_client(Client& client);
  void launch(Message message);
  void record(const Recording& recording);
  void lose_host();
  bool must_finish_command() const;
  void create_fallback_job();
  void stop(milliseconds grace);
  void publish();
  void report();

  Fd host_socket_, host_process_, signals_, listener_;
  std::vector<Client> clients_;
  Captures captures_;
  std::optional<Command> command_;
  Recording recording_;
  std::optional<Release> release_;
  std::string fallback_job_json_;  // Parsed only when it is needed.
  State published_;
  uint64_t published_bytes_ = 0;
  bool reported_ = false;
  bool overflow_told_ = false;
  bool leaving_ = false;
};

}  // namespace toolhost::processes
