#pragma once

#include <sys/types.h>

#include <array>
#include <toolhost/posix.hpp>

#include "common/protocol.hpp"

namespace toolhost::processes {

/// A command's first process, and our ends of its streams. None of them blocks.
struct Child {
  pid_t pid = 0;
  Fd input;
  std::array<Fd, 2> outputs;  // A terminal has only the first.
  Fd terminal;                // The child's end, held so that ours stays usable while the child reopens it.
  Fd password;                // Where sudo finds it.
};

/// Starts it in a session of its own. Without `has_input`, it reads /dev/null. Throws Error.
Child start_child(const Launch& launch, bool has_input);

/// Signals the children that we may not, as they run as `launch`'s user, through sudo. It waits for that,
/// and reaps none of them meanwhile, so their pids stay theirs. False if sudo refuses.
bool signal_through_sudo(const Launch& launch, int signal);

}  // namespace toolhost::processes
