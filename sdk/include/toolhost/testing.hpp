// A host in memory, for testing a plugin that is linked into the test program:
//
//   toolhost::testing::Host host;
//   assert(host.call("repeat", R"({"text": "ab"})").text == "abab");
#pragma once

#include <toolhost/plugin.h>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <toolhost/call.hpp>
#include <vector>

namespace toolhost::testing {

struct Result {
  bool failed = false;
  std::string text;              // All the text parts, or the error.
  JsonDocument json;             // The structured result.
  std::vector<JsonText> blocks;  // Images, audio and resources.
};

/// The world as the plugin sees it. A test may change it between calls.
struct World {
  std::string settings = "{}";  // The plugin's table in the config file, as JSON.
  std::string data_dir{};
  std::string plugin_dir{};
  std::vector<std::string> roots{};
  CallerInfo caller{"test", Role::admin, Interface::stdio, 50000};
  std::map<std::string, std::string> secrets{};
  std::map<std::string, JsonText> answers{};  // The client's result for each question, by key.
  std::map<std::string, std::function<JsonText(Json request)>> services{};  // Other plugins' services.
};

/// Checks arguments and results against the schemas. It has no policy: every call runs.
class Host {
 public:
  /// Starts the plugin. Throws Error if that fails.
  explicit Host(World world = {}, const th_plugin& entry = th_entry);
  ~Host();

  Result call(std::string_view tool, std::string_view arguments = "{}");
  Result preview(std::string_view tool, std::string_view arguments = "{}");
  /// Runs an offer of any kind: a service, a prompt, a resource or a completion.
  Result run(std::string_view kind, std::string_view name, std::string_view input = "{}");
  /// Cancels the calls that other threads have under way.
  void cancel_calls();

  World& world();
  /// Each progress report and log line so far.
  std::vector<std::string> reports() const;

 private:
  class Memory;
  std::unique_ptr<Memory> memory_;
};

}  // namespace toolhost::testing
