// Finds rules under [policy.tools] that apply to no tool.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/calls/registry.hpp"

namespace toolhost {

/// The names of the tools that rules and tokens can refer to: all but the core's own.
std::vector<std::string> list_plugin_tools(const Registry& registry);

/// Why the rule for the name or pattern `rule_name` has no effect in `registry`, or nullopt if it matches a tool.
std::optional<std::string> describe_ineffective_rule(const Registry& registry, const std::string& rule_name);

/// One message for each ineffective rule of `config`, with its location.
std::vector<std::string> list_ineffective_rules(const Registry& registry, const Config& config);

}  // namespace toolhost
