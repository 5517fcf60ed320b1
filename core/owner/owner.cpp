#include "core/owner/owner.hpp"

#include <algorithm>

#include "core/calls/discovery.hpp"
#include "core/calls/token_access.hpp"
#include "core/loader/requests.hpp"
#include "core/owner/people.hpp"
#include "core/owner/server.hpp"
#include "core/owner/settings.hpp"
#include "core/store/beacon.hpp"

namespace toolhost {
namespace {

using hosting::Operation;

JsonText query_audit(Audit& audit, Json input) {
  const AuditPage page = audit.search(from_json<Owner::AuditQuery>(input));
  JsonText rows = json_array();
  for (const AuditRow& row : page.rows) rows.push(row.json());
  return json_object({{"rows", rows}, {"before", page.before}});
}

void record(State& state, const Owner::Event& event) {
  const auto masker = state.vault.masker();
  state.audit.add({.caller = masker->mask(event.caller),
                   .tool = event.tool,
                   .outcome = event.refused ? Outcome::refused : Outcome::ok,
                   .note = masker->mask(event.note),
                   .command = masker->mask(event.command)});
}

std::vector<PluginSlot> every_plugin(const Config& config, const Loader& loader) {
  std::vector<PluginSlot> slots = loader.slots();
  const auto add_unless_there = [&](PluginConfig table) {
    table.enabled = false;
    if (std::ranges::none_of(slots, [&](const PluginSlot& slot) { return slot.table.name == table.name; })) {
      slots.push_back({table, table.path});
    }
  };
  for (const PluginConfig& table : config.plugins) add_unless_there(table);
  for (const std::string& name : shipped_plugins()) {
    PluginConfig table;
    table.name = name;
    add_unless_there(table);
  }
  return slots;
}

std::string state_of(const PluginSlot& slot) {
  if (!slot.failure.empty()) return "failed";
  if (slot.table.enabled) return "running";
  return slot.plugin ? "services only" : "off";
}

}  // namespace

bool is_for_owners(Operation operation) { return operation >= Operation::owner_query_audit; }

JsonText serve_owner(Host& host, Loader& loader, Operation operation, CoreCall* call, Json input) {
  State& state = host.state;
  switch (operation) {
    case Operation::owner_query_audit:
      refresh_audit_log(host);
      return query_audit(state.audit, input);
    case Operation::owner_list_plugins:
      return json_object({{"plugins", plugin_status(host, loader)}});
    case Operation::owner_list_settings:
      return list_settings(*host.setup());
    case Operation::owner_change_setting:
      return change_setting(host, loader, from_json<Owner::SettingChange>(input));
    case Operation::owner_list_tools:
      return describe_tools(*host.setup(), Caller::owner());
    case Operation::owner_record:
      record(state, from_json<Owner::Event>(input));
      return json_object();
    case Operation::owner_list_approvals:
      return json_object({{"approvals", list_approvals(host)}});
    case Operation::owner_answer_approval:
      answer_approval(state.approvals, from_json<Owner::ApprovalAnswer>(input));
      return json_object();
    case Operation::owner_list_tokens:
      return json_object({{"tokens", state.tokens.json()}});
    case Operation::owner_change_token: {
      const auto change = from_json<Owner::TokenChange>(input);
      check_token_tools(host, change);
      return json_object({{"token", unless_empty(change_token(state, change))}});
    }
    case Operation::owner_wait_for_change:
      return wait_for_change(host, call, input);
    case Operation::owner_find_server:
      if (const auto running = find_beacon(state.folder); running || !input["start"].is_true()) return to_json(running);
      return to_json(start_server(*host.setup()->config, state.folder));
    default:
      throw Error("This toolhost has no such function.");
  }
}

JsonText wait_for_change(Host& host, CoreCall* call, Json input) {
  const auto wait = from_json<Owner::Wait>(input);
  if (call != nullptr && !call->may_block) throw Error("A non-blocking handler cannot wait. Take non_blocking off it.");
  if (call != nullptr && wait.watching && !call->watching) call->watching = host.state.approvals.begin_watching();
  hosting::Cancellation never;
  const milliseconds time = std::clamp<milliseconds>(milliseconds(wait.timeout_ms), {}, std::chrono::hours(24));
  return json_object(
      {{"seen", to_json(host.feed.wait(wait.seen, time, call != nullptr ? call->cancellation() : never))}});
}

JsonText plugin_status(const Host& host, const Loader& loader) {
  const auto setup = host.setup();
  JsonText list = json_array();
  for (const PluginSlot& slot : every_plugin(*setup->config, loader)) {
    const PluginConfig& table = slot.table;
    const auto tools = std::ranges::count_if(setup->registry.all(Kind::tool), [&](const Entry& entry) {
      return entry.enabled && entry.offer->plugin == table.name;
    });
    list.push(json_object({{"name", table.name},
                           {"version", unless_empty(slot.plugin ? slot.plugin->identity().version : "")},
                           {"state", state_of(slot)},
                           {"isolated", table.isolated()},
                           {"owner", table.is_owner() ? JsonText(true) : JsonText()},
                           {"tools", tools},
                           {"path", unless_empty(table.path)},
                           {"error", unless_empty(slot.failure)}}));
  }
  return list;
}

}  // namespace toolhost
