#include "core/loader/requests.hpp"

#include "core/base/log.hpp"
#include "core/base/process.hpp"
#include "core/calls/discovery.hpp"
#include "core/calls/token_access.hpp"
#include "core/calls/trip.hpp"
#include "core/loader/audit_parts.hpp"
#include "core/mcp/content.hpp"

namespace toolhost {
namespace {

using hosting::Operation;

constexpr int kMaxNesting = 16;

CoreCall& needed(CoreCall* call) {
  if (call == nullptr || !call->origin.caller) throw Error("This works only on behalf of a caller, during their call.");
  return *call;
}

CoreCall& able_to_wait(CoreCall& call) {
  if (!call.may_block) throw Error("A non-blocking handler cannot wait for an answer. Take non_blocking off it.");
  if (call.depth >= kMaxNesting)
    throw Error(cat("Tools and services call each other more than ", kMaxNesting, " deep."));
  return call;
}

JsonText call_service(Host& host, CoreCall* parent, std::string_view name, Json request) {
  std::shared_ptr<const Offer> service;
  if (const auto setup = host.setup(); const Entry* entry = setup->registry.find(Kind::service, name))
    service = entry->offer;
  if (!service) {
    throw Error(cat("No plugin that is running provides the service \"", name,
                    "\". `toolhost plugin list` shows their state."));
  }
  Origin nobody;
  hosting::Awaited<CoreCall> call(parent != nullptr ? able_to_wait(*parent).origin : nobody);
  call.depth = parent != nullptr ? std::max(parent->depth, 0) + 1 : 1;
  call.audit_id = parent != nullptr ? parent->audit_id : 0;
  JsonDocument repaired;
  if (!service->declared.input.accepts(request))
    repaired = service->declared.input.repair(request, Leniency::spelling).parse();
  call.input = repaired.root() ? repaired.root() : request;
  call.run(*service->handler);
  if (call.reply.failed) throw Error(call.reply.text());
  return JsonText::raw(std::string(call.reply.json()));  // The plugin that asked parses it.
}

JsonText describe_caller(const CoreCall& call) {
  const Origin& origin = call.origin;
  const Caller& caller = *origin.caller;
  // A token without a role has the tools that it was given, and no say over other callers' work.
  return to_json(CallerInfo{caller.id, caller.access.role.value_or(Role::viewer), caller.interface,
                            caller.is_owner() ? std::nullopt : std::optional(origin.time_left().count()),
                            call.previewed})
      .add("tag", unless_empty(caller.tag))
      .add("shutting_down", is_shutting_down() ? JsonText(true) : JsonText());
}

JsonText call_tool(Host& host, CoreCall& parent, Json input) {
  const std::string_view tool_name = resolve_tool_name(input["name"].string(), input["arguments"]);
  if (has_lost_access(host, *parent.origin.caller, tool_name))
    throw Error(cat("The token no longer covers ", tool_name, ". Nothing has run."));
  const Arrival arrival = call_and_wait(host, parent.origin, input["name"].string(), input["arguments"], &parent);
  return mcp::tool_result(arrival, name_of(arrival.fault));
}

void set_call_result(CoreCall& call, WorkResult result) {
  if (result.outcome == WorkOutcome::started)
    throw Error(R"(set_result: outcome cannot be "started". Use set_part for work that outlasts the call.)");
  call.work_result = std::move(result);
}

JsonText masked(Host& host, Json value) {
  const auto masker = host.state.vault.masker();
  return rewrite_json(value, [&](std::string_view /*key*/, Json item) { return masker->mask_string(item); });
}

JsonText serve_client(Host& host, Operation operation, CoreCall* call, Json input) {
  Client& client = call != nullptr ? *call->origin.client : Client::none();
  if (operation == Operation::client_capabilities) return to_json(client.abilities());
  if (operation == Operation::client_ask) {
    return able_to_wait(needed(call)).origin.client->ask(masked(host, input).parse().root());
  }
  if (operation == Operation::client_log) {
    client.log(input["level"].string("info"), masked(host, input["data"]));
  } else {
    client.progress(input["progress"].number().value_or(0), input["total"].number(),
                    host.state.vault.masker()->mask(input["message"].string()));
  }
  return json_object();
}

}  // namespace

void refresh_audit_log(Host& host) {
  const auto run_or_warn = [](const auto& step) {
    try {
      step();
    } catch (const Error& error) {
      // The log must stay readable, as on a read-only disk.
      log(LogLevel::warning, cat("Some outcomes in the audit log may be out of date. ", error.what()));
    }
  };
  run_or_warn([&] {
    host.state.approvals.remove_expired();
    host.state.audit.finish_interrupted_calls();
  });
  const JsonDocument no_input("{}");
  for (const std::string& service : host.state.audit.list_refresh_services())
    run_or_warn([&] { call_service(host, nullptr, service, no_input.root()); });
}

JsonText serve_request(Host& host, const std::string& plugin, Operation operation, CoreCall* call, Json input) {
  State& state = host.state;
  switch (operation) {
    case Operation::store_get:
      return to_json(state.documents.get(plugin, input["key"].string()));
    case Operation::store_list:
      return json_object(
          {{"documents", to_json(state.documents.list(plugin, input["prefix"].string(), input["after"].string(),
                                                      input["limit"].integer().value_or(100)))}});
    case Operation::store_write:
      return json_object(
          {{"written", state.documents.write(plugin, from_json<std::vector<Store::Change>>(input["changes"]))}});
    case Operation::secrets_get:
      return state.vault.get(input["name"].string());
    case Operation::secrets_set:
      state.vault.set(std::string(input["name"].string()), input["value"].string());
      return json_object();
    case Operation::secrets_remove:
      state.vault.remove(input["name"].string());
      return json_object();
    case Operation::secrets_mask:
      return state.vault.masker()->mask_string(input["text"], input["unfinished"].is_true());
    case Operation::secrets_any:
      return !state.vault.masker()->empty();
    case Operation::secrets_find:
      return state.vault.masker()->answer_find_request(input);
    case Operation::services_call:
      return call_service(host, call, input["service"].string(), input["request"]);
    case Operation::caller_describe:
      return describe_caller(needed(call));
    case Operation::caller_call_tool:
      return call_tool(host, able_to_wait(needed(call)), input);
    case Operation::caller_list_tools:
      return describe_tools(*host.setup(), *needed(call).origin.caller);
    case Operation::routes_send_event:
    case Operation::commands_print:
    case Operation::commands_read_line:
    case Operation::commands_describe:
      if (call == nullptr) throw Error("This works only during a call.");
      return call->serve_entrance(operation, input);
    case Operation::audit_row:
      return call != nullptr && call->audit_id != 0 ? JsonText(call->audit_id) : JsonText();
    case Operation::audit_add_part:
      add_audit_part(state, plugin, from_json<AuditPart>(input));
      return json_object();
    case Operation::audit_set_result:
      set_call_result(needed(call), from_json<WorkResult>(input));
      return json_object();
    case Operation::audit_set_part:
      set_audit_part(state, from_json<WorkPart>(input));
      return json_object();
    case Operation::client_capabilities:
    case Operation::client_progress:
    case Operation::client_log:
    case Operation::client_ask:
      return serve_client(host, operation, call, input);
    case Operation::resources_updated:
      if (!input["uri"].string().empty()) host.announce({Kind::resource, std::string(input["uri"].string())});
      return json_object();
    default:
      throw Error("This toolhost has no such function.");
  }
}

}  // namespace toolhost
