#include "core/config/config.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "core/base/files.hpp"
#include "core/base/visible.hpp"
#include "core/config/location.hpp"
#include "core/config/rule_syntax.hpp"
#include "hosting/declaration.hpp"

namespace toolhost {
namespace {

constexpr size_t kMaxConfigBytes = size_t{4} << 20U;
constexpr std::array kDefaultPlugins{"processes", "buttons", "ssh", "packs"};

bool is_host_key(std::string_view key) {
  return std::ranges::count(Codec<PluginConfig>::fields().list, key, &Field::name) > 0;
}

JsonText without_host_keys(Json table) {
  JsonText rest = json_object();
  for (const auto [key, value] : table.members()) {
    if (!is_host_key(key)) rest.add(key, value);
  }
  return rest;
}

/// The schema of a plugin's whole table: the host's keys, and the plugin's `own` schema.
Schema table_schema(Json own) {
  JsonText schema = json_object();
  for (const auto [keyword, value] : own.members()) {
    if (keyword != "properties") schema.add(keyword, value);
  }
  JsonText properties = Codec<PluginConfig>::schema().parse()["properties"];
  for (const auto [key, value] : own["properties"].members()) {
    if (is_host_key(key))
      throw Error(cat("A plugin cannot have a setting called \"", key, "\": that one is the host's."));
    properties.add(key, value);
  }
  return Schema(schema.add("properties", properties).parse().root());
}

std::string settle_path(const ConfigFile& file, const KeyPath& keys, std::string_view path) {
  if (trim(path).empty() || path.contains('\0')) throw file.fault(keys, "expected a path.");
  path = trim(path);
  if (path.starts_with('$') || (path.starts_with('~') && path != "~" && !path.starts_with("~/"))) {
    throw file.fault(
        keys, cat('"', path, R"(" is not expanded. Start with "~/" for your home folder, or give the full path.)"));
  }
  return resolve_path(path, parent_folder(file.path()));
}

void settle_http(HttpConfig& http, const ConfigFile& file) {
  const auto address = Address::parse(trim(http.listen));
  if (!address || !address->port) {
    throw file.fault({"http", "listen"},
                     R"(expected an address and a port, such as "127.0.0.1:8765" or "[::1]:8765".)");
  }
  http.address = *address;
  if (http.auth == Auth::none && !address->is_loopback()) {
    throw file.fault({"http", "auth"}, R"("none" is accepted on loopback only. Listen on 127.0.0.1, or use "token".)");
  }
  for (std::string& host : http.allowed_hosts) {
    host = trim(host);
    if (Address::parse(host)) continue;
    throw file.fault({"http", "allowed_hosts"},
                     cat('"', host, R"(" is not a host. Write "nas.example" or "nas.example:8765", with no scheme.)"));
  }
  for (std::string& origin : http.allowed_origins) {
    origin = lower_case(trim(origin));
    if (origin.ends_with('/')) origin.pop_back();
    const size_t scheme_end = origin.find("://");
    if (scheme_end != std::string::npos && Address::parse(origin.substr(scheme_end + 3))) continue;
    throw file.fault({"http", "allowed_origins"},
                     cat('"', origin, R"(" is not an origin. Write a scheme and a host: "https://app.example".)"));
  }
  if (http.tls) {
    http.tls->certificate = settle_path(file, {"http", "tls", "certificate"}, http.tls->certificate);
    http.tls->key = settle_path(file, {"http", "tls", "key"}, http.tls->key);
  }
}

PluginConfig read_plugin(const ConfigFile& file, const std::string& name) {
  if (!hosting::is_portable_name(name)) {
    throw file.fault({"plugins", name}, "a plugin's name has 1 to 64 letters, digits, '_' and '-'.");
  }
  const JsonDocument table = file.checked({"plugins", name}, table_schema({})).parse();
  auto plugin = from_json<PluginConfig>(table.root());
  plugin.name = name;
  plugin.settings = without_host_keys(table.root());
  if (!plugin.path.empty()) plugin.path = settle_path(file, {"plugins", name, "path"}, plugin.path);
  plugin.prefix = trim(plugin.prefix);
  if (plugin.prefix.empty()) return plugin;
  if (!hosting::is_portable_name(plugin.prefix)) {
    throw file.fault({"plugins", name, "prefix"}, "clients take only letters, digits, '_' and '-' in a tool's name.");
  }
  if (std::isalnum(static_cast<unsigned char>(plugin.prefix.back())) != 0) plugin.prefix += '_';
  return plugin;
}

std::vector<PluginConfig> read_plugins(const ConfigFile& file, const std::map<std::string, JsonText>& tables) {
  std::vector<PluginConfig> plugins;
  for (const char* name : kDefaultPlugins) {
    if (!tables.contains(name)) plugins.push_back(read_plugin(file, name));
  }
  for (const auto& [name, table] : tables) plugins.push_back(read_plugin(file, name));
  std::ranges::stable_sort(plugins, {}, [&](const PluginConfig& plugin) {
    return std::pair(!plugin.path.empty(), file.line_of({"plugins", plugin.name}));
  });
  return plugins;
}

/// Checks only the rules in the file: a malformed stored rule is removed by a tool, so toolhost must still start.
void check_rule_syntax(const PolicyConfig& policy, const ConfigFile& file) {
  for (const auto& [name, rule] : policy.tools) {
    const KeyPath keys{"policy", "tools", name};
    if (const auto error = describe_rule_syntax_error(name); error && file.sets(keys)) throw file.fault(keys, *error);
  }
}

Config settle(const std::shared_ptr<const ConfigFile>& source) {
  auto config = from_json<Config>(source->checked({}, Schema(Codec<Config>::schema().parse().root())).parse().root());
  config.file = source;
  config.state_dir = config.state_dir.empty() ? kStateHome.path() + "/toolhost"
                                              : settle_path(*source, {"state_dir"}, config.state_dir);
  for (std::string& root : config.roots) root = settle_path(*source, {"roots"}, root);
  if (auto& notifier = config.policy.notify_command; !notifier.empty() && notifier[0].contains('/'))
    notifier[0] = settle_path(*source, {"policy", "notify_command"}, notifier[0]);
  check_rule_syntax(config.policy, *source);
  settle_http(config.http, *source);
  config.plugins = read_plugins(*source, config.plugin_tables);
  return config;
}

std::shared_ptr<const Config> read_config(const std::string& path, bool must_exist, bool named) {
  const std::string stamp = file_stamp(path);
  std::string text;
  try {
    if (must_exist || path_exists(path)) text = read_file(path, kMaxConfigBytes);
  } catch (const Error& error) {
    throw ConfigError(cat(error.what(), " Check the path of the config file."));
  }
  // An interrupted save or copy leaves an empty file, and the defaults would lift the owner's limits.
  if (std::error_code error;
      trim(without_byte_order_mark(text)).empty() && std::filesystem::is_regular_file(path, error)) {
    throw ConfigError(
        cat(path, ":1: the file is empty. Restore its content, or write a comment in it to use the defaults."));
  }
  auto config = std::make_shared<Config>(Config::parse(path, text));
  config->stamp = stamp;
  config->file_was_named = named;
  return config;
}

}  // namespace

std::shared_ptr<const Config> Config::load(const std::string& named) {
  const ConfigLocation location = locate_config(named);
  return read_config(location.path, location.named, location.named);
}

std::shared_ptr<const Config> Config::reloaded() const {
  return read_config(file->path(), !stamp.empty(), file_was_named);
}

Config Config::parse(const std::string& path, std::string_view text) {
  return settle(std::make_shared<const ConfigFile>(path, text));
}

std::shared_ptr<const Config> Config::over(const JsonText& stored) const {
  auto config = std::make_shared<Config>(settle(std::make_shared<const ConfigFile>(*file, stored.parse().root())));
  config->stamp = stamp;
  config->file_was_named = file_was_named;
  return config;
}

JsonText Config::plugin_settings(const std::string& plugin, Json schema) const {
  return without_host_keys(file->checked({"plugins", plugin}, table_schema(schema)).parse().root());
}

std::string Config::command_line(std::string_view arguments) const {
  const bool on_path = cat(':', variable("PATH"), ':').contains(cat(':', parent_folder(program_path()), ':'));
  return cat(on_path ? "toolhost" : shell_word(program_path()), arguments.empty() ? "" : " ", arguments,
             file_was_named ? cat(" --config ", shell_word(file->path())) : "");
}

}  // namespace toolhost
