#pragma once

#include <memory>
#include <string>
#include <toolhost/posix.hpp>

#include "core/base/clock.hpp"
#include "core/loader/runtime.hpp"
#include "hosting/backend.hpp"

namespace toolhost {

/// Runs the plugin in `library` in a child process, and starts it again when it crashes. A child that
/// gives no sign of life on a call for `hang_time` is killed.
std::unique_ptr<Runtime> isolate(std::string name, Fd library, seconds hang_time, hosting::Backend& backend);

}  // namespace toolhost
