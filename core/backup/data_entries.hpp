#pragma once

#include <set>
#include <string>

#include "core/config/config.hpp"

namespace toolhost::backup {

/// The entries of `state_directory` that a backup holds beside the store and its key, as relative paths: "tls" and
/// each "plugins/NAME/ENTRY". A restore replaces each one whole. It leaves out the entries that a plugin lists, one a
/// line, in the file NAME.transient beside its NAME.so: those describe running processes. Throws on a read error.
std::set<std::string> list_data_entries(const std::string& state_directory, const Config& config);

}  // namespace toolhost::backup
