#include "core/setup/checks_tool_names.hpp"

#include <algorithm>

#include "core/calls/policy.hpp"
#include "core/calls/rule_checks.hpp"
#include "core/config/rule_syntax.hpp"
#include "core/loader/library.hpp"

namespace toolhost::setup {
namespace {

/// The tools that plugins would offer if they were enabled, which tells a typo from a rule for a disabled plugin.
struct DisabledTools {
  std::map<std::string, std::string> plugin_by_tool;
  bool is_complete = true;  // False if a plugin failed to start, or is disabled and not shipped.
};

/// Starts each disabled shipped plugin, as the loader does for a service provider, only to read its declarations.
DisabledTools list_disabled_tools(Host& host, Loader& loader) {
  const auto config = host.setup()->config;
  std::map<std::string, PluginConfig> tables;
  for (const std::string& name : shipped_plugins()) tables[name].name = name;
  for (const PluginConfig& table : config->plugins) tables[table.name] = table;

  DisabledTools disabled;
  for (const PluginSlot& slot : loader.slots()) {
    if (!slot.failure.empty()) disabled.is_complete = false;
    if (slot.table.enabled) tables.erase(slot.table.name);
  }
  for (const auto& [name, table] : tables) {
    if (!table.path.empty()) {
      disabled.is_complete = false;
      continue;
    }
    try {
      const auto plugin =
          LoadedPlugin::start(host, loader, config, table, cat(shipped_plugins_folder(), '/', name, ".so"));
      for (const auto& offer : plugin->offers()) {
        if (offer->declared.kind == Kind::tool) disabled.plugin_by_tool[offer->name] = name;
      }
      plugin->retire();
    } catch (const Error&) {
      disabled.is_complete = false;
    }
  }
  return disabled;
}

void check_rule_names(Findings& findings, Host& host, Loader& loader) {
  const auto setup = host.setup();
  const Config& config = *setup->config;
  std::optional<DisabledTools> disabled;
  for (const auto& [name, rule] : config.policy.tools) {
    const auto reason = describe_ineffective_rule(setup->registry, name);
    if (!reason) continue;
    if (!disabled) disabled = list_disabled_tools(host, loader);
    const auto match =
        std::ranges::find_if(disabled->plugin_by_tool, [&](const auto& entry) { return matches(name, entry.first); });
    if (match != disabled->plugin_by_tool.end()) {
      findings.ok("rules", cat("The rule for ", name, " applies once the plugin ", match->second, " is enabled."));
      continue;
    }
    const KeyPath keys{"policy", "tools", name};
    // A pattern may be meant for tools that a plugin publishes later.
    const bool is_mistake = describe_rule_syntax_error(name) || (disabled->is_complete && !is_pattern(name));
    findings.list.push_back({is_mistake ? Finding::Level::problem : Finding::Level::warning, "rules",
                             config.file->fault(keys, *reason).what(),
                             config.file->sets(keys) ? "Correct or remove the rule under [policy.tools]."
                                                     : "Remove the rule in the console, or with reset_setting."});
  }
}

void check_token_tool_names(Findings& findings, Host& host) {
  const std::vector<std::string> available = list_plugin_tools(host.setup()->registry);
  for (const Token& token : host.state.tokens.list()) {
    for (const std::string& name : token.access.tools.value_or(std::vector<std::string>())) {
      if (std::ranges::contains(available, name)) continue;
      findings.warning("token " + token.name,
                       cat("It lists \"", name, "\", which is not an enabled tool.", did_you_mean(name, available)),
                       "Enable the tool's plugin, or edit the token's access in the console.");
    }
  }
}

}  // namespace

void check_tool_names(Findings& findings, Host& host, Loader& loader) {
  check_rule_names(findings, host, loader);
  check_token_tool_names(findings, host);
}

}  // namespace toolhost::setup
