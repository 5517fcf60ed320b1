#include "core/loader/plugin.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <condition_variable>
#include <toolhost/plugin.hpp>

#include "core/base/files.hpp"
#include "core/base/workers.hpp"
#include "core/isolation/isolated.hpp"
#include "core/loader/library.hpp"
#include "core/loader/requests.hpp"
#include "core/owner/owner.hpp"

namespace toolhost {
namespace {

using hosting::Operation;

struct Census {
  static Census& get() {
    static Census& census = *new Census;
    return census;
  }

  void add(int change) {
    const std::lock_guard lock(mutex);
    alive += change;
    changed.notify_all();
  }

  std::mutex mutex;
  std::condition_variable changed;
  int alive = 0;
};

}  // namespace

std::shared_ptr<LoadedPlugin> LoadedPlugin::start(Host& host, Loader& loader, std::shared_ptr<const Config> config,
                                                  const PluginConfig& table, const std::string& file) {
  // The last reference may be dropped by the plugin's own thread, or by a transport's. Neither can wait for it to stop.
  const auto stop_on_worker = [](const LoadedPlugin* plugin) {
    run_on_worker([plugin] {
      delete plugin;
      Census::get().add(-1);
    });
  };
  Census::get().add(1);
  std::shared_ptr<LoadedPlugin> plugin(new LoadedPlugin(host, loader, std::move(config), table, file), stop_on_worker);
  try {
    plugin->run();
  } catch (const std::exception&) {
    plugin->retire();
    if (!plugin->settings_fault_.empty()) throw ConfigError(plugin->settings_fault_);
    throw;
  }
  return plugin;
}

void LoadedPlugin::run() {
  if (table_.isolated()) {
    runtime_ = isolate(table_.name, copy_library(file_), seconds(table_.hang_seconds), *this);
  } else {
    runtime_ = table_.path.empty() ? load_shipped_library(file_, *this) : load_library(copy_library(file_), *this);
  }
  identity_ = runtime_->start();
  if (!has_read_settings_) read_settings(Codec<NoInput>::schema().parse().root());
}

LoadedPlugin::~LoadedPlugin() { runtime_.reset(); }  // First, since a plugin may use its host while it stops.

void LoadedPlugin::wait_for_all(milliseconds patience) {
  Census& census = Census::get();
  std::unique_lock lock(census.mutex);
  census.changed.wait_for(lock, patience, [&] { return census.alive == 0; });
}

std::vector<std::shared_ptr<const Offer>> LoadedPlugin::offers() const {
  const std::lock_guard lock(mutex_);
  return offers_;
}

std::map<std::string, std::string> LoadedPlugin::needs() const {
  const std::lock_guard lock(mutex_);
  return needs_;
}

void LoadedPlugin::watch_offers(std::function<void()> changed) {
  const std::lock_guard lock(mutex_);
  changed_ = std::move(changed);
}

void LoadedPlugin::retire() {
  std::vector<std::shared_ptr<const Offer>> released;  // After the lock, since releasing runs the plugin's code.
  const std::lock_guard lock(mutex_);
  retired_ = true;
  changed_ = nullptr;
  released.swap(offers_);
}

std::string LoadedPlugin::published_name(const Declaration& declared) const {
  if (declared.kind == Kind::resource) return declared.uri;
  if (declared.kind == Kind::completion) return completion_name(table_.name, declared.name);
  if (declared.kind == Kind::instructions || declared.kind == Kind::watch || declared.kind == Kind::check)
    return cat(table_.name, '/', declared.name);
  if (declared.kind != Kind::tool && declared.kind != Kind::prompt) return declared.name;
  std::string name = table_.prefix + declared.name;
  if (declared.kind == Kind::tool && !hosting::is_portable_name(name)) {
    throw Error(cat("With its prefix, the tool \"", name, "\" has more than 64 characters. Choose a shorter prefix."));
  }
  return name;
}

void LoadedPlugin::offer(std::string_view kind, Json declaration, std::unique_ptr<hosting::Handler> handler) {
  Declaration declared = Declaration::parse(kind, declaration);
  std::string name = published_name(declared);
  const auto added = std::make_shared<const Offer>(
      Offer{weak_from_this().lock(), table_.name, std::move(name), std::move(declared), std::move(handler)});
  replace_offer(added->declared.kind, added->declared.name, added);
}

void LoadedPlugin::withdraw(std::string_view kind, std::string_view name) {
  replace_offer(hosting::kind_of(kind), name, nullptr);
}

void LoadedPlugin::replace_offer(Kind kind, std::string_view name, std::shared_ptr<const Offer> next) {
  std::unique_lock lock(mutex_);
  if (retired_) return;
  auto place = std::ranges::find_if(
      offers_, [&](const auto& offer) { return offer->declared.kind == kind && offer->declared.name == name; });
  if (place == offers_.end()) place = offers_.emplace(place);
  place->swap(next);
  if (!*place) offers_.erase(place);
  const auto changed = changed_;
  lock.unlock();
  if (changed) changed();
}

void LoadedPlugin::log(int32_t level, std::string_view text) {
  toolhost::log(static_cast<LogLevel>(std::clamp<int32_t>(level, TH_LOG_DEBUG, TH_LOG_ERROR)),
                cat(table_.name, ": ", text));
}

JsonText LoadedPlugin::read_settings(Json schema) {
  const std::lock_guard lock(mutex_);
  has_read_settings_ = true;
  try {
    return config_->plugin_settings(table_.name, schema);
  } catch (const ConfigError& error) {
    settings_fault_ = error.what();  // The plugin will report it in its own words, and without the type.
    throw;
  }
}

JsonText LoadedPlugin::request(Operation operation, hosting::Invocation* call, Json input) {
  if (operation == Operation::settings_read) return read_settings(input);
  if (operation == Operation::settings_paths) {
    const std::string plugins = host_.state.folder + "/plugins";
    mkdir(plugins.c_str(), S_IRWXU);  // If this fails, so will a write in there, but the plugin can still read.
    std::vector<std::string> reserved{host_.state.folder, config_->file->path(), program_path(),
                                      shipped_plugins_folder()};
    if (config_->http.tls) reserved.push_back(config_->http.tls->key);
    for (const PluginConfig& other : config_->plugins) {
      if (!other.path.empty()) reserved.push_back(other.path);
    }
    return to_json(Paths{cat(plugins, '/', table_.name), parent_folder(file_), config_->roots, reserved});
  }
  if (operation == Operation::services_need) {
    const std::lock_guard lock(mutex_);
    needs_.emplace(input["service"].string(), input["provider"].string());
    return json_object();
  }
  if (operation == Operation::settings_describe_host) return json_object({{"interface", to_json(loader_.serving())}});
  auto* during = static_cast<CoreCall*>(call);
  if (!is_for_owners(operation)) return serve_request(host_, table_.name, operation, during, input);
  if (!table_.is_owner())
    throw Error(cat("This needs `owner = true` under [plugins.", table_.name, "] in toolhost's config."));
  return is_for_actors(operation) ? actors_.serve(operation, during, input)
                                  : serve_owner(host_, loader_, operation, during, input);
}

}  // namespace toolhost
