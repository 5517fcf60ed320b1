#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/base/files.hpp"
#include "core/calls/host.hpp"
#include "core/loader/plugin.hpp"

namespace toolhost {

/// A plugin that the config asks for, and how it fared.
struct PluginSlot {
  PluginConfig table;
  std::string file;
  std::string stamp{};
  std::shared_ptr<LoadedPlugin> plugin{};  // With a `failure`, an earlier version that still serves.
  std::string failure{};
};

/// Keeps the running plugins in step with the config, and publishes what they offer.
class Loader {
 public:
  using Apply = std::function<void(const std::shared_ptr<const Config>&)>;

  /// The plugin named `guest` is started even if it is off, for the sake of its command.
  explicit Loader(Host& host, Interface serving = Interface::cli, std::string guest = "");
  Interface serving() const { return serving_; }

  /// A plugin that fails is reported, and the others serve. A mistake in the config throws ConfigError.
  void load(const std::shared_ptr<const Config>& config);
  /// Takes up changes to the config and to plugins' files. Whatever is broken stays as it was, and is reported.
  void reload();
  /// Takes up settings that any process has stored since.
  void follow_store();
  /// Lets `work` put another config in force, with no load in between. It then stores what it has changed.
  void reconfigure(const std::function<void(const Apply&)>& work);
  /// Stops the plugins once their calls have ended, or gives up on them.
  void unload(milliseconds patience);

  std::vector<PluginSlot> slots() const;
  /// The files whose change calls for a reload.
  std::vector<std::string> watched_files() const;
  /// Whether one of them has changed since it was read, which a watch that began later would not report.
  bool missed_a_change() const;

 private:
  void apply(const std::shared_ptr<const Config>& config);
  void apply_over_store(const std::shared_ptr<const Config>& config);
  PluginSlot fill(const std::shared_ptr<const Config>& config, const PluginConfig& table);
  void add_lenders(const std::shared_ptr<const Config>& config, std::vector<PluginSlot>& slots);
  void lend(const std::shared_ptr<const Config>& config, const std::string& name, std::vector<PluginSlot>& slots);
  void publish();

  Host& host_;
  const Interface serving_;
  const std::string guest_;
  const std::vector<Entry> core_tools_;
  std::mutex loading_;  // Held throughout a load, which can take seconds.
  mutable std::mutex mutex_;
  std::shared_ptr<const Config> config_;
  std::string config_stamp_;  // Of the last version that was read, good or not.
  int64_t stored_version_ = 0;
  std::vector<PluginSlot> slots_;
  std::vector<std::string> warned_;
  bool unloaded_ = false;
};

/// The names of the plugins that come with toolhost.
std::vector<std::string> shipped_plugins();
/// Starts to read the shipped plugins that `config` enables, so that Loader::load() need not wait for that.
void prefetch_plugins(const Config& config);

}  // namespace toolhost
