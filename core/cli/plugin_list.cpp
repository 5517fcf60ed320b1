#include "core/cli/commands.hpp"
#include "core/owner/owner.hpp"

namespace toolhost::cli {

int list_plugins(App& app, const Options& options) {
  const JsonDocument plugins = plugin_status(app.host(), app.loader()).parse();
  std::vector<Row> rows{{"PLUGIN", "VERSION", "STATE", "ISOLATED", "TOOLS", "FROM"}};
  std::string failures;
  for (const Json plugin : plugins.root().items()) {
    const auto cell = [&](std::string_view key) { return std::string(plugin[key].text()); };
    rows.push_back({cell("name"), cell("version"), cell("state"), plugin["isolated"].is_true() ? "yes" : "no",
                    cell("tools"), plugin["path"] ? cell("path") : "toolhost"});
    if (plugin["error"]) failures += cat('\n', cell("name"), ": ", cell("error"), '\n');
  }
  app.print_list(plugins.root(), rows, options.json, "No plugins.");
  if (!options.json) app.print(failures);
  return kSuccess;
}

}  // namespace toolhost::cli
