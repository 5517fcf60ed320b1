// The world that a command starts in: its variables, its PATH and its folder.
#pragma once

#include <string>
#include <string_view>
#include <toolhost/environment.hpp>
#include <vector>

namespace toolhost::processes {

/// This process's NAME=value entries, without toolhost's own and those whose names suggest a credential.
std::vector<std::string> inherited_environment(const std::vector<std::string>& passed_anyway);

/// Whether `path` has only the system's folders, as when a desktop program starts us.
bool is_bare_path(std::string_view path);

/// The folders of `paths` in order, once each, then those where tools usually are, if they exist.
std::string with_usual_folders(const std::vector<std::string>& paths);

/// The real path of a command's folder; "" is toolhost's own. Throws Error if it is not there.
std::string resolve_directory(const std::string& directory);

}  // namespace toolhost::processes
