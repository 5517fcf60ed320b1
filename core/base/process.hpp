// This process as a whole: its standard streams and its signals.
#pragma once

#include <string>
#include <toolhost/posix.hpp>

namespace toolhost {

struct StandardStreams {
  Fd input;
  Fd output;
};

/// Takes standard input and output away from plugins and their children. From here on, they read
/// nothing and whatever they print goes to standard error.
StandardStreams take_standard_streams();

/// Signals as events. They are caught, not blocked or ignored, because children would inherit that.
struct Signals {
  /// Installs the handlers on first use.
  static const Signals& caught();

  Event stop;    // SIGTERM or SIGINT.
  Event hangup;  // SIGHUP.
};

/// Records that the server is stopping, so that a plugin can tell the cancellations that follow from a caller's own.
void mark_shutting_down();
bool is_shutting_down();

/// Makes a write to a closed pipe fail, where it would end the process.
void survive_broken_pipes();

/// Ends the process without running destructors, which other threads may still depend on.
[[noreturn]] void exit_now(int code);

/// "exited with code 3", "was killed by SIGSEGV (Segmentation fault)".
std::string describe_exit(int wait_status);

}  // namespace toolhost
