#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace toolhost {

/// Why `rule_name`, a key of [policy.tools], can never match a tool name. Nullopt for a valid name or fnmatch pattern.
std::optional<std::string> describe_rule_syntax_error(std::string_view rule_name);

}  // namespace toolhost
