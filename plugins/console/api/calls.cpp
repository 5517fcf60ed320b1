// What a user may call, and their calls, which take the same road as any client's.
#include <toolhost/actor.hpp>

#include "api/api.hpp"
#include "api/call_registry.hpp"

namespace toolhost::console {
namespace {

constexpr std::string_view kTagPrefix = "page:";
constexpr size_t kMaxTagBytes = 100;
constexpr size_t kMaxTitleBytes = 300;

std::vector<ToolInfo> tools_of(const Context& context, const Visit& visit) {
  return Actor(context.plugin, {visit.user.caller(), visit.user.role}, &visit.call).tools();
}

JsonText describe_session(const Context& context, const Visit& visit) {
  JsonText tools = json_array();
  for (const ToolInfo& tool : tools_of(context, visit)) tools.push(tool.name);
  JsonText plugins = json_array();
  const JsonDocument loaded = context.owner.plugins();
  for (const Json plugin : loaded["plugins"].items()) {
    if (plugin["state"].string() == "running") plugins.push(plugin["name"]);
  }
  JsonText session = json_object({{"name", visit.user.name},
                                  {"role", to_json(visit.user.role)},
                                  {"needs_password", visit.needs_password()},
                                  {"tools", tools},
                                  {"plugins", plugins},
                                  {"dashboard", stored_dashboard(context.store)}});
  const JsonDocument settings = context.owner.settings();
  for (const Json setting : settings["settings"].items()) {
    if (setting["key"].string() == "policy.paused") session.add("paused", setting["value"]);
    if (setting["key"].string() == "policy.approval") session.add("approval", setting["value"]);
  }
  return session;
}

JsonText call_tool(CallRegistry& calls, const Visit& visit) {
  const std::string tag(visit.body["tag"].string(kTagPrefix));
  if (!tag.starts_with(kTagPrefix) || tag.size() > kMaxTagBytes) {
    throw Error(cat("A tag starts with \"", kTagPrefix, "\", and has at most ", kMaxTagBytes, " bytes."));
  }
  const Json arguments = visit.body["arguments"];
  const std::string_view tool_name = visit.body["name"].string();
  PageCall call{tag, abridge(visit.body["title"].string(tool_name), kMaxTitleBytes), std::string(tool_name),
                arguments ? JsonText(arguments) : json_object()};
  return visit.body["detached"].is_true() ? calls.run_detached(visit, std::move(call))
                                          : calls.run_attached(visit, std::move(call));
}

}  // namespace

void add_calls_api(Context& context) {
  auto& calls = context.plugin.keep<CallRegistry>(context);
  context.store.watch(Accounts::kDocument, [&calls] { calls.cancel_unauthorized_calls(); });
  add_api(context, Method::get, "session", Role::viewer,
          [&](const Visit& visit) { return describe_session(context, visit); });
  add_api(context, Method::get, "tools", Role::viewer,
          [&](const Visit& visit) { return to_json(tools_of(context, visit)); });
  add_api(context, Method::post, "call", Role::viewer, [&](const Visit& visit) { return call_tool(calls, visit); });
  add_api(context, Method::get, "calls", Role::viewer,
          [&](const Visit& visit) { return calls.list_detached(visit.user); });
  add_api(context, Method::post, "stop-call", Role::viewer, [&](const Visit& visit) {
    return json_object({{"stopped", calls.cancel_call(visit.user, visit.body["tag"].string())}});
  });
  add_api(context, Method::post, "dismiss-call", Role::viewer, [&](const Visit& visit) {
    calls.dismiss_result(visit.user, visit.body["tag"].string());
    return json_object();
  });
}

}  // namespace toolhost::console
