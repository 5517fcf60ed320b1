#pragma once

namespace toolhost::isolation {

/// The whole life of an isolated plugin's process: it loads the plugin, and serves toolhost until told to stop.
[[noreturn]] void run_child();

}  // namespace toolhost::isolation
