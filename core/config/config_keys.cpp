#include "core/config/config.hpp"

namespace toolhost {
namespace {

template <class Owner, class Member>
Arg<Owner> key(Member Owner::* member, std::string_view name) {
  return arg(member, name, "").optional();
}

}  // namespace

Fields<StdioConfig> StdioConfig::fields() { return {key(&StdioConfig::role, "role")}; }

Fields<TlsConfig> TlsConfig::fields() {
  return {arg(&TlsConfig::certificate, "certificate", "").not_empty(), arg(&TlsConfig::key, "key", "").not_empty()};
}

Fields<HttpConfig> HttpConfig::fields() {
  return {key(&HttpConfig::listen, "listen"),
          key(&HttpConfig::auth, "auth"),
          key(&HttpConfig::role, "role"),
          key(&HttpConfig::allowed_hosts, "allowed_hosts"),
          key(&HttpConfig::allowed_origins, "allowed_origins"),
          key(&HttpConfig::tls, "tls")};
}

Fields<PolicyConfig> PolicyConfig::fields() {
  return {key(&PolicyConfig::approval, "approval"), key(&PolicyConfig::paused, "paused"),
          key(&PolicyConfig::notify_command, "notify_command"), key(&PolicyConfig::tools, "tools")};
}

Fields<ToolsConfig> ToolsConfig::fields() {
  return {key(&ToolsConfig::listing, "listing"), key(&ToolsConfig::pinned, "pinned")};
}

Fields<PluginConfig> PluginConfig::fields() {
  return {key(&PluginConfig::enabled, "enabled"), key(&PluginConfig::path, "path").not_empty(),
          key(&PluginConfig::isolate, "isolate"), key(&PluginConfig::owner, "owner"),
          key(&PluginConfig::prefix, "prefix"),   key(&PluginConfig::hang_seconds, "hang_seconds").range(1, 86400)};
}

Fields<Config> Config::fields() {
  return {key(&Config::state_dir, "state_dir").not_empty(),
          key(&Config::roots, "roots"),
          key(&Config::log_level, "log_level"),
          key(&Config::audit_days, "audit_days").range(1, 36500),
          key(&Config::stdio, "stdio"),
          key(&Config::http, "http"),
          key(&Config::policy, "policy"),
          key(&Config::tools, "tools"),
          key(&Config::plugin_tables, "plugins")};
}

std::string describe_place_of(std::string_view key) {
  const JsonDocument schema = Codec<Config>::schema().parse();
  std::vector<std::string> tables;
  for (const auto [name, table] : schema["properties"].members()) {
    if (name == key && table["type"].string() != "object") return " It goes at the top of the file, before any table.";
    if (table["properties"][key]) tables.push_back(cat('[', name, ']'));
  }
  return tables.empty() ? "" : cat(" It goes under ", join(tables, " or "), ".");
}

}  // namespace toolhost
