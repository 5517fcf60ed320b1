#include "core/calls/token_access.hpp"

#include <algorithm>

#include "core/calls/discovery.hpp"
#include "core/calls/policy.hpp"
#include "core/calls/rule_checks.hpp"

namespace toolhost {
namespace {

/// Whether `after` permits less than `before` for a tool that both cover, once a preview has raised its role or effect.
bool lowers_permissions(const Access& before, const Access& after) {
  const auto is_recommended_selection = [](const Access& access) { return !access.role && !access.tools; };
  return after.role.value_or(Role::viewer) < before.role.value_or(Role::viewer) ||
         (is_recommended_selection(after) && !is_recommended_selection(before));
}

}  // namespace

bool has_lost_access(Host& host, const Caller& caller, std::string_view tool_name) {
  if (caller.token_hash.empty()) return host.state.tokens.is_revoked(caller);
  const auto current = host.state.tokens.find_current(caller);
  if (!current) return true;
  if (current.get() == &caller || current->access == caller.access) return false;
  if (lowers_permissions(caller.access, current->access)) return true;

  const auto setup = host.setup();
  const auto is_lost = [&](const Entry& entry) { return has_access(caller, entry) && !has_access(*current, entry); };
  if (const Entry* tool = setup->registry.find(Kind::tool, tool_name))
    return !tool->declared().own_work && is_lost(*tool);
  return std::ranges::any_of(std::array{Kind::tool, Kind::prompt, Kind::resource},
                             [&](Kind kind) { return std::ranges::any_of(setup->registry.all(kind), is_lost); });
}

std::string_view resolve_tool_name(std::string_view name, Json arguments) {
  return name == kCallTool ? arguments["name"].string() : name;
}

void check_token_tools(Host& host, const Owner::TokenChange& change) {
  if (!change.tools) return;
  std::vector<std::string> existing;
  for (const Token& token : host.state.tokens.list()) {
    if (lower_case(token.name) == lower_case(change.name) && token.access.tools) existing = *token.access.tools;
  }
  const std::vector<std::string> available = list_plugin_tools(host.setup()->registry);
  for (const std::string& name : *change.tools) {
    if (std::ranges::contains(available, name) || std::ranges::contains(existing, name)) continue;
    throw Error(cat("There is no tool \"", abridge(name, 80), "\".", did_you_mean(name, available),
                    " A token's list has one exact tool name in each entry. `toolhost tools` lists them."));
  }
}

}  // namespace toolhost
