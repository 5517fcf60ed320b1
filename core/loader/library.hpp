#pragma once

#include <memory>
#include <string>
#include <toolhost/posix.hpp>
#include <vector>

#include "core/loader/runtime.hpp"
#include "hosting/backend.hpp"

namespace toolhost {

/// A plugin's file, copied into memory. Rebuilding the file then cannot harm the code that is running,
/// and two versions can be loaded side by side. Throws Error if it is not a whole shared library.
Fd copy_library(const std::string& path);

/// Loads a plugin into this process from `copy`, which copy_library() has made. Throws Error.
std::unique_ptr<Runtime> load_library(Fd copy, hosting::Backend& backend);

/// The same for a shipped plugin, whose instances share one copy until the file at `path` changes: some are never
/// unloaded, so a copy for each reload would accumulate.
std::unique_ptr<Runtime> load_shipped_library(const std::string& path, hosting::Backend& backend);
/// Makes those copies on another thread, concurrently with the rest of the start.
void prefetch_shipped_libraries(std::vector<std::string> paths);

/// The folder of the plugins that come with toolhost.
std::string shipped_plugins_folder();

}  // namespace toolhost
