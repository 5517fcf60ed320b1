#include <toolhost/plugin.hpp>

using toolhost::arg;

struct Greet {
  std::string name;
  bool loudly = false;
};

TOOLHOST_PLUGIN(plugin, "my_plugin", "0.1.0") {
  plugin
      .tool("my_plugin_greet", "Greets someone by name.",  //
            arg(&Greet::name, "name", "Whom to greet").not_empty(),
            arg(&Greet::loudly, "loudly", "Whether to end with an exclamation mark").optional())
      .read_only()
      .run([](const Greet& input) { return "Hello, " + input.name + (input.loudly ? "!" : "."); });
}
