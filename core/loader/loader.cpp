#include "core/loader/loader.hpp"

#include <algorithm>
#include <filesystem>

#include "core/calls/discovery.hpp"
#include "core/calls/rule_checks.hpp"
#include "core/loader/library.hpp"
#include "core/owner/settings.hpp"

namespace toolhost {
namespace {

std::string file_of(const PluginConfig& table) {
  return table.path.empty() ? cat(shipped_plugins_folder(), '/', table.name, ".so") : table.path;
}

const PluginSlot* find_slot(const std::vector<PluginSlot>& slots, std::string_view name) {
  const auto found = std::ranges::find_if(slots, [&](const PluginSlot& slot) { return slot.table.name == name; });
  return found != slots.end() ? &*found : nullptr;
}

bool provides(const PluginSlot& slot, std::string_view service) {
  return slot.plugin && std::ranges::any_of(slot.plugin->offers(), [&](const auto& offer) {
           return offer->declared.kind == Kind::service && offer->name == service;
         });
}

/// Turning a plugin off or on changes only what is listed, so it is no reason to start it again.
bool runs_alike(PluginConfig before, const PluginConfig& after) {
  before.enabled = after.enabled;
  return before == after;
}

void require_file(const Config& config, const PluginConfig& table, const std::string& file) {
  if (path_exists(file)) return;
  if (!table.path.empty()) {
    throw Error(cat("There is no such file. Build it, or correct `path` at ", config.file->path(), ':',
                    config.file->line_of({"plugins", table.name, "path"}),
                    " (a relative one starts from that folder)."));
  }
  const JsonDocument settings = table.settings.parse();
  for (const auto setting : settings.root().members()) {
    const std::string hint = did_you_mean(setting.key, {"path"});
    if (!hint.empty())
      throw config.file->fault({"plugins", table.name, std::string(setting.key)}, "unknown key." + hint);
  }
  const std::vector<std::string> shipped = shipped_plugins();
  throw Error(config.file
                  ->fault({"plugins", table.name},
                          cat("no plugin of that name comes with toolhost.", did_you_mean(table.name, shipped),
                              " These do: ", join(shipped, ", "), ". For another, give its `path`."))
                  .what());
}

/// A misspelt table that turns a plugin off would leave it on, and nothing would show that.
void check_turned_off(const Config& config, const PluginConfig& table) {
  if (!table.path.empty() || path_exists(file_of(table))) return;
  if (const std::string hint = did_you_mean(table.name, shipped_plugins()); !hint.empty())
    throw config.file->fault({"plugins", table.name}, "no plugin of that name comes with toolhost." + hint);
}

void retire_unused(const std::vector<PluginSlot>& candidates, const std::vector<PluginSlot>& in_use) {
  for (const PluginSlot& slot : candidates) {
    if (slot.plugin && std::ranges::count(in_use, slot.plugin, &PluginSlot::plugin) == 0) slot.plugin->retire();
  }
}

}  // namespace

std::vector<std::string> shipped_plugins() {
  std::vector<std::string> names;
  std::error_code missing;
  for (const auto& file : std::filesystem::directory_iterator(shipped_plugins_folder(), missing)) {
    if (file.path().extension() == ".so") names.push_back(file.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

void prefetch_plugins(const Config& config) {
  std::vector<std::string> paths;
  for (const PluginConfig& table : config.plugins) {
    if (table.enabled && table.path.empty() && !table.isolated()) paths.push_back(file_of(table));
  }
  prefetch_shipped_libraries(std::move(paths));
}

Loader::Loader(Host& host, Interface serving, std::string guest)
    : host_(host), serving_(serving), guest_(std::move(guest)), core_tools_(discovery_tools(host)) {}

void Loader::load(const std::shared_ptr<const Config>& config) {
  const std::lock_guard lock(loading_);
  config_stamp_ = config->stamp;
  apply_over_store(config);
}

void Loader::reload() {
  const std::lock_guard lock(loading_);
  const auto before = host_.setup()->config;
  try {
    {
      const std::lock_guard stamping(mutex_);
      config_stamp_ = file_stamp(before->file->path());
    }
    const auto after = before->reloaded();
    apply_over_store(after);
    if (after->state_dir != before->state_dir || after->http.address != before->http.address ||
        after->http.tls != before->http.tls) {
      log(LogLevel::warning,
          "A change to state_dir, http.listen or http.tls takes effect when toolhost is next started.");
    }
    host_.state.changes.announce(Topic::documents);  // A plugin that has just started gets its watches' first run.
    log(LogLevel::info, "Reloaded.");
  } catch (const ConfigError& error) {
    log(LogLevel::error, cat(error.what(), "\nThe previous config stays in force."));
    apply(before);
  }
}

void Loader::follow_store() {
  const std::lock_guard lock(loading_);
  if (stored_settings(host_.state).version == stored_version_) return;
  apply_over_store(host_.setup()->config);
  host_.state.changes.announce(Topic::documents);
}

void Loader::reconfigure(const std::function<void(const Apply&)>& work) {
  const std::lock_guard lock(loading_);
  work([this](const auto& config) { apply(config); });
}

void Loader::apply_over_store(const std::shared_ptr<const Config>& config) {
  const Store::Document stored = stored_settings(host_.state);
  stored_version_ = stored.version;
  if (stored.version == 0) return apply(config);
  try {
    apply(config->over(stored.value));
  } catch (const ConfigError& error) {
    // A new version of a plugin may refuse what was stored for it. That must neither stop toolhost nor lift the policy.
    const JsonDocument settings = stored.value.parse();
    apply(config->over(without_plugins_own(settings.root())));
    log(LogLevel::error, cat(error.what(), "\nPlugins run without their stored settings until that one is reset."));
  }
}

void Loader::apply(const std::shared_ptr<const Config>& config) {
  std::vector<PluginSlot> next;
  try {
    for (const PluginConfig& table : config->plugins) {
      if (table.enabled) {
        next.push_back(fill(config, table));
      } else {
        check_turned_off(*config, table);
      }
    }
    lend(config, guest_, next);
    add_lenders(config, next);
  } catch (const ConfigError&) {
    retire_unused(next, slots());
    throw;
  }
  set_log_level(config->log_level);
  std::unique_lock lock(mutex_);
  if (!unloaded_) {
    config_ = config;
    slots_.swap(next);
    for (const PluginSlot& slot : slots_) {
      if (!slot.plugin) continue;
      slot.plugin->watch_offers([this] {
        const std::lock_guard relocked(mutex_);
        publish();
      });
    }
    publish();
  }
  lock.unlock();
  retire_unused(next, slots());
}

PluginSlot Loader::fill(const std::shared_ptr<const Config>& config, const PluginConfig& table) {
  const std::vector<PluginSlot> current = slots();
  const PluginSlot* old = find_slot(current, table.name);
  PluginSlot slot{table, file_of(table)};
  slot.stamp = file_stamp(slot.file);
  if (old != nullptr) slot.plugin = old->plugin;
  if (old != nullptr && old->failure.empty() && old->stamp == slot.stamp && runs_alike(old->table, table) &&
      host_.setup()->config->roots == config->roots) {
    return slot;
  }
  try {
    require_file(*config, table, slot.file);
    slot.plugin = LoadedPlugin::start(host_, *this, config, table, slot.file);
  } catch (const std::exception& error) {
    // With the table as it was, it is the new file that does not fit, and that must not hold up the rest of the config.
    const bool table_is_new = old == nullptr || !runs_alike(old->table, table);
    if (table_is_new && dynamic_cast<const ConfigError*>(&error) != nullptr) throw;
    slot.failure = error.what();
    const auto still_allowed = [&](const std::string& root) { return std::ranges::count(config->roots, root) > 0; };
    // The version before would go on reaching a folder that the owner has withdrawn.
    if (!std::ranges::all_of(host_.setup()->config->roots, still_allowed)) slot.plugin = nullptr;
    log(LogLevel::error,
        cat("Plugin ", table.name, table.path.empty() ? "" : cat(" (", slot.file, ")"), " did not load. ", slot.failure,
            slot.plugin ? " The version before it goes on serving." : ""));
  }
  return slot;
}

/// Starts, for their services alone, the providers that the config leaves off.
void Loader::add_lenders(const std::shared_ptr<const Config>& config, std::vector<PluginSlot>& slots) {
  for (size_t i = 0; i < slots.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows, as lenders have needs too.
    if (!slots[i].plugin) continue;
    for (const auto& need : slots[i].plugin->needs()) {
      const bool met = std::ranges::any_of(slots, [&](const PluginSlot& slot) { return provides(slot, need.first); });
      if (!met) lend(config, need.second, slots);
    }
  }
}

void Loader::lend(const std::shared_ptr<const Config>& config, const std::string& name,
                  std::vector<PluginSlot>& slots) {
  if (find_slot(slots, name) != nullptr || !hosting::is_portable_name(name)) return;
  const auto listed = std::ranges::find(config->plugins, name, &PluginConfig::name);
  PluginConfig table = listed != config->plugins.end() ? *listed : PluginConfig();
  table.name = name;
  table.enabled = false;
  if (path_exists(file_of(table))) slots.push_back(fill(config, table));
}

void Loader::publish() {
  std::vector<Entry> entries = core_tools_;
  for (const PluginSlot& slot : slots_) {
    if (!slot.plugin) continue;
    for (auto& offer : slot.plugin->offers()) entries.push_back({std::move(offer), slot.table.enabled});
  }
  const auto setup = std::make_shared<const Setup>(config_, std::move(entries));
  std::vector<std::string> warnings = list_ineffective_rules(setup->registry, *config_);
  warnings.append_range(setup->registry.warnings());
  for (const std::string& warning : warnings) {
    if (!unloaded_ && std::ranges::find(warned_, warning) == warned_.end()) log(LogLevel::warning, warning);
  }
  warned_ = std::move(warnings);
  host_.publish(setup);
}

void Loader::unload(milliseconds patience) {
  std::vector<PluginSlot> last;
  {
    const std::lock_guard lock(mutex_);
    unloaded_ = true;
    last.swap(slots_);
    if (config_) publish();
  }
  retire_unused(last, {});
  last.clear();
  LoadedPlugin::wait_for_all(patience);
}

std::vector<PluginSlot> Loader::slots() const {
  const std::lock_guard lock(mutex_);
  return slots_;
}

std::vector<std::string> Loader::watched_files() const {
  const auto config = host_.setup()->config;
  std::vector<std::string> files{config->file->path()};
  for (const PluginConfig& table : config->plugins) {
    if (!table.path.empty()) files.push_back(table.path);
  }
  for (const PluginSlot& slot : slots()) files.push_back(slot.file);
  return files;
}

bool Loader::missed_a_change() const {
  const std::lock_guard lock(mutex_);
  return file_stamp(config_->file->path()) != config_stamp_ ||
         std::ranges::any_of(slots_, [](const PluginSlot& slot) { return file_stamp(slot.file) != slot.stamp; });
}

}  // namespace toolhost
