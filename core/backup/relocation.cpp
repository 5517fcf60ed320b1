#include "core/backup/relocation.hpp"

#include <toolhost/roots.hpp>
#include <toolhost/strings.hpp>

#include "core/config/location.hpp"

namespace toolhost::backup {
namespace {

std::string replace_home(const std::string& path, const std::string& old_home, const std::string& new_home) {
  return old_home != "/" && is_within(path, old_home) ? new_home + path.substr(old_home.size()) : path;
}

/// `text` as it appears inside a JSON string.
std::string escape_json(std::string_view text) {
  const std::string quoted = JsonText(text).str();
  return quoted.substr(1, quoted.size() - 2);
}

/// The core's keys that `config` sets to a local path, with their values.
std::map<KeyPath, std::string> find_path_values(const ConfigFile& config) {
  std::map<KeyPath, std::string> paths;
  const auto add_path = [&](KeyPath keys, Json value) {
    if (value.is_string()) paths[std::move(keys)] = trim(value.string());
  };
  for (const KeyPath& keys : {KeyPath{"state_dir"}, {"http", "tls", "certificate"}, {"http", "tls", "key"}})
    add_path(keys, config.at(keys));
  for (const auto [name, table] : config.at({"plugins"}).members())
    add_path({"plugins", std::string(name), "path"}, table["path"]);
  size_t index = 0;
  for (const Json root : config.at({"roots"}).items()) add_path({"roots", cat('[', index++, ']')}, root);
  index = 0;
  for (const Json word : config.at({"policy", "notify_command"}).items()) {
    KeyPath keys{"policy", "notify_command", cat('[', index++, ']')};
    if (word.string().starts_with('/')) add_path(std::move(keys), word);
  }
  return paths;
}

}  // namespace

std::string Relocation::resolve_state_directory(const Installation& source, const ConfigFile& config) {
  const std::string path(trim(config.at({"state_dir"}).string()));
  if (path.empty()) return kStateHome.path() + "/toolhost";
  return resolve_path(replace_home(path, source.home_directory, resolve_path("~")), parent_folder(config.path()));
}

bool Relocation::is_home_changed() const {
  return source_.home_directory != destination_.home_directory && source_.home_directory != "/";
}

std::string Relocation::relocate_path(const std::string& path) const {
  const std::string old_path = resolve_path(path.starts_with('~') ? source_.home_directory + path.substr(1) : path,
                                            parent_folder(source_.config_path));
  if (!is_within(old_path, source_.state_directory))
    return replace_home(path, source_.home_directory, destination_.home_directory);
  const std::string new_path = destination_.state_directory + old_path.substr(source_.state_directory.size());
  return resolve_path(path, parent_folder(destination_.config_path)) == new_path ? path : new_path;
}

std::string Relocation::relocate_config(std::string_view text, std::vector<std::string>& notes) const {
  const ConfigFile config(destination_.config_path, text);
  std::map<KeyPath, JsonText> new_values;
  for (const auto& [keys, path] : find_path_values(config)) {
    const std::string new_path = relocate_path(path);
    if (new_path == path) continue;
    new_values[keys] = new_path;
    notes.push_back(
        cat("Changed ", replace_all(join(keys, "."), ".[", "["), " in the config from ", path, " to ", new_path, '.'));
  }
  std::string result = replace_toml_values(text, new_values);
  if (!config.sets({"state_dir"}) && destination_.state_directory != kStateHome.path() + "/toolhost") {
    result = cat("state_dir = ", JsonText(destination_.state_directory).str(), contains(text, "\r\n") ? "\r\n" : "\n",
                 without_byte_order_mark(result));
    notes.push_back(cat("Set state_dir in the config to ", destination_.state_directory, '.'));
  }
  if (is_home_changed() && contains(result, source_.home_directory + '/'))
    notes.push_back(cat("The config still mentions ", source_.home_directory, ". Correct the paths that are local."));
  return result;
}

void Relocation::relocate_documents(Sql& sql, std::vector<std::string>& notes) const {
  sql.run("UPDATE documents SET value = replace(value, ?1, ?2) WHERE ?1 != ?2 AND instr(value, ?1)",
          escape_json(source_.real_state_directory + "/plugins/"),
          escape_json(destination_.real_state_directory + "/plugins/"));

  std::vector<std::string> roots;
  for (Rows rows = sql.query("SELECT root.value FROM documents, json_each(documents.value, '$.roots') AS root "
                             "WHERE plugin = '' AND documents.key = 'settings'");
       rows.next();) {
    roots.push_back(relocate_path(rows.text(0)));
  }
  sql.run("UPDATE documents SET value = json_replace(value, '$.roots', json(?)) WHERE plugin = '' AND key = 'settings'",
          JsonText(roots).str());

  if (!is_home_changed()) return;
  const std::string old_home = escape_json(source_.home_directory + '/');
  for (Rows rows = sql.query("SELECT plugin, count(*) FROM documents WHERE instr(value, ?) GROUP BY plugin", old_home);
       rows.next();) {
    const std::string subject = rows.text(0).empty()
                                    ? "The stored settings"
                                    : cat("Records of the plugin ", rows.text(0), " (", rows.integer(1), ')');
    notes.push_back(cat(subject, " still mention ", source_.home_directory, ". Correct the paths that are local."));
  }
}

}  // namespace toolhost::backup
