#include "core/owner/settings.hpp"

#include <algorithm>
#include <span>
#include <toolhost/secrets.hpp>

#include "core/calls/policy.hpp"
#include "core/calls/rule_checks.hpp"
#include "core/config/rule_syntax.hpp"

namespace toolhost {
namespace {

/// No plugin has an empty name, so none can reach this document.
constexpr std::string_view kNamespace;
constexpr const char* kDocument = "settings";

/// These need a restart, or decide which code runs and who is let in.
constexpr std::array kFileOnly{"state_dir",      "http.listen",     "http.auth",        "http.tls*",
                               "plugins.*.path", "plugins.*.owner", "plugins.*.isolate"};

bool matches_any(std::span<const char* const> patterns, const KeyPath& keys) {
  return std::ranges::any_of(patterns, [&](const char* pattern) { return matches(pattern, join(keys, ".")); });
}

bool is_rule(const KeyPath& keys) { return keys.size() == 3 && keys[0] == "policy" && keys[1] == "tools"; }

Json value_at(Json value, const KeyPath& keys) {
  for (const std::string& key : keys) value = value[key];
  return value;
}

/// Every key as it is in force, with the defaults filled in.
JsonDocument in_force(Config config) {
  for (const PluginConfig& plugin : config.plugins) {
    config.plugin_tables[plugin.name] = to_json(plugin).add_all(plugin.settings);
  }
  return to_json(config).parse();
}

/// An absent `value` removes the key, and with it the tables that it leaves empty.
JsonText with_value(Json table, std::span<const std::string> keys, const JsonText& value) {
  if (keys.empty()) return value;
  JsonText next = json_object();
  for (const auto [key, kept] : table.members()) {
    if (key != keys[0]) next.add(key, kept);
  }
  next.add(keys[0], with_value(table[keys[0]], keys.subspan(1), value));
  return next == json_object() ? JsonText() : next;
}

/// No setting lies deeper than three keys, so a rule's pattern may hold dots.
KeyPath split_key(std::string_view key) {
  KeyPath keys;
  for (size_t dot = 0; keys.size() < 2 && (dot = key.find('.')) != std::string_view::npos; key.remove_prefix(dot + 1)) {
    keys.emplace_back(key.substr(0, dot));
  }
  keys.emplace_back(key);
  return keys;
}

void check_key(const Config& config, const KeyPath& keys, Json now) {
  const std::string key = join(keys, ".");
  if (key.size() > 200 || std::ranges::count(keys, "") > 0 || now.is_object() ||
      (keys[0] == "plugins" && keys.size() < 3)) {
    throw Error("Name one setting, such as policy.paused, policy.tools.run_command or plugins.host.enabled.");
  }
  if (matches_any(kFileOnly, keys)) throw Error(cat(key, " can be set only in ", config.file->path(), '.'));
  if (config.file->sets(keys)) {
    throw Error(cat(key, " is locked, because ", config.file->path(), ':', config.file->line_of(keys),
                    " sets it. Only the owner can change it, in that file."));
  }
  if (keys[0] != "plugins") return;
  std::vector<std::string> known = shipped_plugins();
  for (const PluginConfig& plugin : config.plugins) known.push_back(plugin.name);
  if (std::ranges::count(known, keys[1]) == 0) {
    throw Error(cat("There is no plugin \"", keys[1], "\".", did_you_mean(keys[1], known)));
  }
}

/// The more exact of two rules wins, which must not become a way around the file's.
void check_rules(const Setup& before, const Config& after) {
  const auto written = from_json<std::map<std::string, Rule>>(after.file->written()["policy"]["tools"]);
  for (const Entry& entry : before.registry.all(Kind::tool)) {
    const std::string& tool = entry.offer->name;
    if (rule_for(after.policy.tools, tool) >= std::min(rule_for(written, tool), entry.rule)) continue;
    throw Error(cat("The rule for ", tool, " is locked, because [policy.tools] in ", after.file->path(), " sets it."));
  }
}

bool is_subset(Json some, Json all) {
  const auto allowed = from_json<std::vector<std::string>>(all);
  return std::ranges::all_of(from_json<std::vector<std::string>>(some),
                             [&](const std::string& item) { return std::ranges::count(allowed, item) > 0; });
}

/// Whatever is not known to be harmless, or stricter, counts as looser.
bool loosens(const KeyPath& keys, const Config& before, const Config& after, Json old_value, Json new_value) {
  const std::string key = join(keys, ".");
  if (before.plugins != after.plugins) return keys.back() != "enabled" || new_value.is_true();
  if (old_value.text() == new_value.text() || key == "log_level" || keys[0] == "tools") return false;
  if (key == "policy.paused") return !after.policy.paused;
  if (key == "policy.approval") return after.policy.approval > before.policy.approval;
  if (key == "audit_days") return after.audit_days < before.audit_days;
  if (keys.back() == "role") return after.stdio.role > before.stdio.role || after.http.role > before.http.role;
  if (key == "roots" || key.starts_with("http.allowed_")) return !is_subset(new_value, old_value);
  if (!is_rule(keys)) return true;
  if (new_value.string() == "ask") {  // It may take a tool out from under a wider "deny".
    return std::ranges::any_of(before.policy.tools, [](const auto& rule) { return rule.second == Rule::deny; });
  }
  return new_value ? new_value.string() == "allow" : old_value.string() != "allow";
}

/// Absent unless it is a URL with a password.
JsonText without_password(std::string_view url) {
  const size_t scheme = url.find("://");
  if (scheme == std::string_view::npos) return {};
  const size_t colon = url.find(':', scheme + 1);
  const size_t at = url.rfind('@', url.find('/', scheme + 3));
  return at != std::string_view::npos && colon < at ? cat(url.substr(0, colon), ":***", url.substr(at)) : JsonText();
}

JsonText shown(const KeyPath& keys, Json value) {
  if (!value || keys.front() != "plugins") return value;
  const auto hide = [](std::string_view key, Json item) {
    if (!item.is_string()) return JsonText();
    return sounds_secret(cat('.', key)) ? JsonText("***") : without_password(item.text());  // A bare "key" too.
  };
  const JsonDocument named = json_object({{keys.back(), value}}).parse();
  return rewrite_json(named.root(), hide).parse()[keys.back()];
}

/// Why the setting at `keys` has no effect, or absent.
JsonText describe_warning(const Setup& setup, const KeyPath& keys) {
  return is_rule(keys) ? JsonText(describe_ineffective_rule(setup.registry, keys.back())) : JsonText();
}

void list_below(const Setup& setup, const KeyPath& keys, Json value, Json schema, JsonText& list) {
  if (value.is_object() && keys.size() < 3) {
    for (const auto [key, inner] : value.members()) {
      KeyPath deeper = keys;
      deeper.emplace_back(key);
      const Json declared = schema["properties"][key];
      list_below(setup, deeper, inner, declared ? declared : schema["additionalProperties"], list);
    }
    return;
  }
  const Config& config = *setup.config;
  const bool in_file = config.file->sets(keys);
  const char* otherwise = config.file->at(keys) ? "store" : "default";
  list.push(json_object({{"key", join(keys, ".")},
                         {"value", shown(keys, value)},
                         {"source", in_file ? "file" : otherwise},
                         {"locked", in_file || matches_any(kFileOnly, keys)},
                         {"warning", describe_warning(setup, keys)},
                         {"schema", schema}}));
}

}  // namespace

Store::Document stored_settings(State& state) {
  return state.documents.get(kNamespace, kDocument).value_or(Store::Document{kDocument, json_object()});
}

JsonText without_plugins_own(Json stored) {
  JsonText plugins = json_object();
  for (const auto [name, table] : stored["plugins"].members()) {
    plugins.add(name, json_object({{"enabled", table["enabled"]}}));
  }
  return with_value(stored, KeyPath{"plugins"}, plugins);
}

JsonText list_settings(const Setup& setup) {
  JsonText list = json_array();
  list_below(setup, {}, in_force(*setup.config).root(), Codec<Config>::schema().parse().root(), list);
  return json_object({{"settings", list}});
}

JsonText change_setting(Host& host, Loader& loader, const Owner::SettingChange& change) {
  const KeyPath keys = split_key(trim(change.key));
  JsonText reply;
  loader.reconfigure([&](const Loader::Apply& apply) {
    const Store::Document stored = stored_settings(host.state);
    const auto setup = host.setup();
    const auto before = setup->config->over(stored.value);
    const JsonDocument old_values = in_force(*before);
    const Json old_value = value_at(old_values.root(), keys);
    check_key(*before, keys, old_value);
    if (is_rule(keys) && !change.value.absent()) {
      if (const auto error = describe_rule_syntax_error(keys.back())) throw Error(*error);
    }

    const JsonText next = with_value(stored.value.parse().root(), keys, change.value);
    const auto after = before->over(next);
    const JsonDocument new_values = in_force(*after);
    const Json new_value = value_at(new_values.root(), keys);
    check_key(*before, keys, new_value);
    check_rules(*setup, *after);
    const bool looser = loosens(keys, *before, *after, old_value, new_value);
    reply = json_object({{"before", shown(keys, old_value)}, {"after", shown(keys, new_value)}, {"loosens", looser}});
    if (new_value) reply.add("warning", describe_warning(*setup, keys));
    if (change.dry_run) return;
    if (looser && !change.may_loosen) throw Error("This change loosens the policy, so it needs a person. Call again.");

    apply(after);  // First, since only a plugin can tell whether its own settings are good.
    try {
      if (!host.state.documents.write(kNamespace,
                                      {{kDocument, next.absent() ? json_object() : next, stored.version}})) {
        throw Error("The settings were changed elsewhere at the same moment. Nothing was stored; call again.");
      }
    } catch (const Error&) {
      apply(setup->config);
      throw;
    }
  });
  return reply;
}

}  // namespace toolhost
