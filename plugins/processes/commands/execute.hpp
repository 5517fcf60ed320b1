#pragma once

#include <toolhost/services/exec.hpp>

#include "commands/remote.hpp"

namespace toolhost::processes {

/// The exec service.
Exec::Reply execute(Context& context, const Exec::Request& request, const Call& call);
/// The same on a terminal, as a job.
Exec::Reply execute_in_terminal(Context& context, Exec::Request request, const Call& call);

/// Whether a cancelled call was cancelled by the end of toolhost, and not by its caller.
bool is_host_shutting_down(const Call& call);

/// What to add where a shell's exit code says that it found no such program, or "".
std::string path_hint(const State& state, const Placement& placement);

}  // namespace toolhost::processes
