#include "core/calls/rule_checks.hpp"

#include <algorithm>

#include "core/calls/policy.hpp"
#include "core/config/rule_syntax.hpp"

namespace toolhost {

std::vector<std::string> list_plugin_tools(const Registry& registry) {
  std::vector<std::string> names;
  for (const Entry& entry : registry.all(Kind::tool)) {
    if (!entry.offer->plugin.empty()) names.push_back(entry.offer->name);
  }
  return names;
}

std::optional<std::string> describe_ineffective_rule(const Registry& registry, const std::string& rule_name) {
  if (auto error = describe_rule_syntax_error(rule_name)) return error;
  bool matches_core_tool = false;
  for (const Entry& entry : registry.all(Kind::tool)) {
    if (!matches(rule_name, entry.offer->name)) continue;
    if (!entry.offer->plugin.empty()) return std::nullopt;
    matches_core_tool = true;
  }
  if (matches_core_tool && !is_pattern(rule_name)) {
    return "This rule has no effect: the tools that it leads to follow their own rules. To list them all, set "
           "listing = \"all\" under [tools].";
  }
  return cat("This rule has no effect: no enabled tool matches \"", rule_name, "\".",
             did_you_mean(rule_name, list_plugin_tools(registry)));
}

std::vector<std::string> list_ineffective_rules(const Registry& registry, const Config& config) {
  std::vector<std::string> messages;
  for (const auto& [name, rule] : config.policy.tools) {
    if (const auto reason = describe_ineffective_rule(registry, name))
      messages.emplace_back(config.file->fault({"policy", "tools", name}, *reason).what());
  }
  return messages;
}

}  // namespace toolhost
