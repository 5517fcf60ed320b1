// Processes as Linux's /proc shows them.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace toolhost::processes {

struct Process {
  pid_t pid = 0;
  pid_t parent = 0;
  pid_t group = 0;
  bool zombie = false;
  uint64_t threads = 0;
  uint64_t start_ticks = 0;
  uint64_t cpu_ticks = 0;  // With those of the children that it has waited for.
  uint64_t resident_pages = 0;
};

std::optional<Process> find_process(pid_t pid);

/// Everything below `supervisor`. As it is a subreaper, no fork or setsid leads out of this tree.
std::vector<Process> descendants(pid_t supervisor);

/// Does nothing if the process has ended, even if another has its pid by now.
void send_signal(const Process& process, int signal);

/// A name for a process that no other will have, after a reboot either. It starts with the pid.
std::string identity_of(pid_t pid);
bool is_alive(const std::string& name);

}  // namespace toolhost::processes
