// Rules are keyed by variable name, so renaming a {{variable}} in the command alone would detach its rules.
#pragma once

#include <optional>
#include <string>
#include <toolhost/services/buttons.hpp>

namespace toolhost::buttons {

/// Throws Error if the edit from `before` to `after` replaces a variable with one that lacks its rules.
void check_variable_renames(const Button& before, const Button& after);

/// Describes secret rules that match no variable while another variable has no rules, or returns nullopt. Such a button
/// must not run. It can come from the config file, an import or a pack, where there is no earlier version to compare.
std::optional<std::string> describe_detached_secret(const Button& button);

}  // namespace toolhost::buttons
