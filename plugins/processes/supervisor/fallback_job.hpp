#pragma once

#include "common/protocol.hpp"

namespace toolhost::processes {

/// Writes the job's files and creates their directories. Throws Error.
void write_fallback_files(const FallbackJob& job);

}  // namespace toolhost::processes
