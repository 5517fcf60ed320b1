// The typed C++ layer over the plugin ABI. See docs/plugins.md.
#pragma once

#include <toolhost/plugin.h>

#include <memory>
#include <string>
#include <string_view>
#include <toolhost/tool.hpp>
#include <utility>
#include <vector>

namespace toolhost {

struct Paths {
  std::string data_dir;                 // Private to this plugin, which creates it when it first needs it.
  std::string plugin_dir;               // Holds the plugin's file.
  std::vector<std::string> roots;       // The only other folders that tools may read or write.
  std::vector<std::string> reserved{};  // toolhost's own files and folders: out of reach, even within a root.

  static Fields<Paths> fields();
};

/// A running plugin. It lives until the last call has ended, so handlers may capture it by reference.
class Plugin {
 public:
  explicit Plugin(const th_host* host) : host_(host) {}
  Plugin(const Plugin&) = delete;
  Plugin& operator=(const Plugin&) = delete;
  ~Plugin();

  /// Declares a tool whose input has these fields.
  template <class Input, class... More>
  ToolBuilder<Input> tool(std::string_view name, std::string_view description, Arg<Input> first, More... more) {
    return {host_, name, description, {std::move(first), std::move(more)...}};
  }
  /// Declares a tool whose input has fields() of its own, or that takes none.
  template <Described Input = NoInput>
  ToolBuilder<Input> tool(std::string_view name, std::string_view description) {
    return {host_, name, description, Input::fields()};
  }
  void withdraw_tool(const std::string& name) { host_->withdraw(host_, TH_KIND_TOOL, name.c_str()); }

  /// Sets this plugin's paragraph in the instructions that clients get when they connect.
  void instructions(std::string_view text) const;

  /// Reads the plugin's table in the config file. Call it once, while the plugin starts.
  template <Described Settings>
  Settings settings() const {
    return from_json<Settings>(read_settings(Codec<Settings>::schema()).root());
  }
  Paths paths() const;

  /// Makes a T that lives as long as the plugin. Such objects are destroyed in reverse order.
  template <class T, class... Arguments>
  T& keep(Arguments&&... arguments) {
    auto object = std::make_shared<T>(std::forward<Arguments>(arguments)...);
    kept_.push_back(object);
    return *object;
  }

  /// Writes a line to the owner's log. `level` is one of TH_LOG_*.
  void log(int level, std::string_view text) const { host_->log(host_, level, to_bytes(text)); }

  const th_host* host() const { return host_; }

 private:
  JsonDocument read_settings(const JsonText& schema) const;

  const th_host* host_;
  std::vector<std::shared_ptr<void>> kept_;
};

th_status start_plugin(void (*declare)(Plugin&), const th_host* host, void** instance, const th_sink* error);
void stop_plugin(void* instance);

}  // namespace toolhost

/// Exports th_entry. The block that follows runs when the plugin starts, with `plugin` as its Plugin.
#define TOOLHOST_PLUGIN(plugin, name, version)                                                                       \
  static void toolhost_declare(::toolhost::Plugin&);                                                                 \
  extern "C" const th_plugin th_entry = {sizeof(th_plugin),                                                          \
                                         TH_ABI_VERSION,                                                             \
                                         name,                                                                       \
                                         version,                                                                    \
                                         [](const th_host* host, void** instance, const th_sink* error) {            \
                                           return ::toolhost::start_plugin(toolhost_declare, host, instance, error); \
                                         },                                                                          \
                                         ::toolhost::stop_plugin};                                                   \
  static void toolhost_declare(::toolhost::Plugin& plugin)  // NOLINT(bugprone-macro-parentheses)
