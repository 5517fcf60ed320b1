#include <toolhost/plugin.hpp>

struct Echo {
  std::string message;
};

TOOLHOST_PLUGIN(plugin, "echo", "1.0.0") {
  plugin.tool("echo", "Returns the message unchanged.", toolhost::arg(&Echo::message, "message", "The text to return"))
      .read_only()
      .non_blocking()
      .unlimited_result()
      .run([](Echo input) { return std::move(input.message); });
}
