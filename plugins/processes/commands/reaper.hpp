#pragma once

#include <sys/types.h>

namespace toolhost::processes {

/// Waits for `child` whenever it ends, so that it leaves no zombie. Jobs outlive an instance of the
/// plugin, so this is one sleeping thread for the whole process.
void reap_when_ended(pid_t child);

}  // namespace toolhost::processes
