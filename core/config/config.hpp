// The config file, typed. docs/configuration.md describes each key.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <toolhost/access.hpp>
#include <vector>

#include "core/base/files.hpp"
#include "core/base/log.hpp"
#include "core/config/address.hpp"
#include "core/config/config_file.hpp"

namespace toolhost {

enum class Auth : uint8_t { token, none };
constexpr auto enum_names(Auth /*tag*/) { return std::array{"token", "none"}; }

enum class ApprovalPolicy : uint8_t { always, destructive, never };
constexpr auto enum_names(ApprovalPolicy /*tag*/) { return std::array{"always", "destructive", "never"}; }

/// From the most lenient to the strictest.
enum class Rule : uint8_t { allow, ask, deny };
constexpr auto enum_names(Rule /*tag*/) { return std::array{"allow", "ask", "deny"}; }

enum class Listing : uint8_t { automatic, all };
constexpr auto enum_names(Listing /*tag*/) { return std::array{"auto", "all"}; }

struct StdioConfig {
  Role role = Role::admin;
  static Fields<StdioConfig> fields();
};

struct TlsConfig {
  std::string certificate, key;
  static Fields<TlsConfig> fields();
  bool operator==(const TlsConfig&) const = default;
};

struct HttpConfig {
  std::string listen = "127.0.0.1:8765";
  Auth auth = Auth::token;
  Role role = Role::viewer;
  std::vector<std::string> allowed_hosts, allowed_origins;
  std::optional<TlsConfig> tls;
  static Fields<HttpConfig> fields();

  Address address;  // `listen`, parsed.
};

struct PolicyConfig {
  ApprovalPolicy approval = ApprovalPolicy::destructive;
  bool paused = false;
  std::vector<std::string> notify_command;
  std::map<std::string, Rule> tools;
  static Fields<PolicyConfig> fields();
};

struct ToolsConfig {
  Listing listing = Listing::automatic;
  std::vector<std::string> pinned;
  static Fields<ToolsConfig> fields();
};

/// The keys of a plugin's table that belong to the host.
struct PluginConfig {
  bool enabled = true;
  std::string path;  // Empty for a shipped plugin.
  std::optional<bool> isolate, owner;
  std::string prefix;
  int hang_seconds = 50;
  static Fields<PluginConfig> fields();

  std::string name;
  JsonText settings = json_object();  // The other keys, not yet checked.

  bool isolated() const { return isolate.value_or(!path.empty()); }
  bool is_owner() const {
    return owner.value_or(path.empty() && (name == "admin" || name == "console" || name == "assistant"));
  }
  bool operator==(const PluginConfig&) const = default;
};

struct Config {
  /// From `named`, else $TOOLHOST_CONFIG, else the usual place, where it may be missing but not empty.
  /// Throws ConfigError.
  static std::shared_ptr<const Config> load(const std::string& named);
  /// `path` is where `text` came from. Relative paths start from its folder.
  static Config parse(const std::string& path, std::string_view text);
  /// The same file as it is now. One that has gone or been emptied is an error, never a return to the defaults.
  std::shared_ptr<const Config> reloaded() const;
  /// The same file, with the store's settings where it is silent. Throws ConfigError.
  std::shared_ptr<const Config> over(const JsonText& stored) const;

  /// A plugin's own settings, checked against the schema that it gives. Throws ConfigError.
  JsonText plugin_settings(const std::string& plugin, Json schema) const;
  /// What the owner types to run `arguments` with this program and this config.
  std::string command_line(std::string_view arguments) const;

  std::string state_dir;
  std::vector<std::string> roots;
  LogLevel log_level = LogLevel::info;
  int audit_days = 90;
  StdioConfig stdio;
  HttpConfig http;
  PolicyConfig policy;
  ToolsConfig tools;
  std::map<std::string, JsonText> plugin_tables;
  static Fields<Config> fields();

  std::vector<PluginConfig> plugins;  // The shipped ones first, then in the file's order.
  std::shared_ptr<const ConfigFile> file;
  std::string stamp;
  bool file_was_named = false;
};

}  // namespace toolhost
