#include "core/backup/data_entries.hpp"

#include <algorithm>
#include <filesystem>
#include <toolhost/strings.hpp>

#include "core/loader/library.hpp"

namespace toolhost::backup {
namespace {

std::vector<std::string> read_transient_names(const std::string& plugin_name, const Config& config) {
  const auto table = std::ranges::find(config.plugins, plugin_name, &PluginConfig::name);
  const bool is_shipped = table == config.plugins.end() || table->path.empty();
  std::filesystem::path path = is_shipped ? cat(shipped_plugins_folder(), '/', plugin_name, ".so") : table->path;
  return split(read_or_empty(path.replace_extension(".transient")), "\r\n");
}

}  // namespace

std::set<std::string> list_data_entries(const std::string& state_directory, const Config& config) {
  std::set<std::string> entries;
  if (path_exists(state_directory + "/tls")) entries.insert("tls");
  if (!path_exists(state_directory + "/plugins")) return entries;
  for (const auto& plugin : std::filesystem::directory_iterator(state_directory + "/plugins")) {
    const std::string plugin_name = plugin.path().filename();
    if (!plugin.is_directory()) {
      entries.insert("plugins/" + plugin_name);
      continue;
    }
    const std::vector<std::string> transient_names = read_transient_names(plugin_name, config);
    for (const auto& entry : std::filesystem::directory_iterator(plugin.path())) {
      const std::string name = entry.path().filename();
      // A FIFO or a socket belongs to a running process.
      if (std::ranges::count(transient_names, name) == 0 && !std::filesystem::is_other(entry.symlink_status()))
        entries.insert(cat("plugins/", plugin_name, '/', name));
    }
  }
  return entries;
}

}  // namespace toolhost::backup
