#pragma once

#include <functional>

namespace toolhost {

/// Runs `work` on a pooled thread at once. The pool grows as needed, so no work waits behind other work;
/// callers keep their own numbers within limits.
void run_on_worker(std::function<void()> work);

}  // namespace toolhost
