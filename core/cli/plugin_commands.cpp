#include "core/cli/plugin_commands.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <toolhost/command.hpp>
#include <toolhost/strings.hpp>

#include "core/base/inlet.hpp"
#include "core/base/visible.hpp"
#include "core/calls/document_watch.hpp"
#include "core/cli/commands.hpp"
#include "core/cli/plugin_arguments.hpp"
#include "core/cli/syntax.hpp"
#include "core/cli/terminal.hpp"
#include "core/loader/library.hpp"
#include "core/store/state_watcher.hpp"

namespace toolhost::cli {
namespace {

using hosting::Operation;

constexpr size_t kMaxLineBytes = size_t{1} << 20U;

/// One run of a command's handler, which has the standard streams.
class CommandCall : public CoreCall {
 public:
  CommandCall(App& app, Origin& shared) : CoreCall(shared), app_(app) { depth = kEntrance; }

  void print(std::string_view text, bool aside) {
    const std::string shown = make_harmless(app_.state().vault.masker()->mask(text));
    if (!aside) return app_.print(shown);
    write_all(STDERR_FILENO, shown);
  }

 private:
  JsonText serve_entrance(Operation operation, Json request) override {
    if (operation == Operation::commands_read_line) return to_json(read_line(from_json<CommandLine::Reading>(request)));
    if (operation == Operation::commands_describe)
      return json_object({{"interactive", is_terminal()}, {"program", app_.config()->command_line("")}});
    if (operation != Operation::commands_print) return CoreCall::serve_entrance(operation, request);
    print(request["text"].string(), request["aside"].is_true());
    return json_object();
  }

  CommandLine::Typed read_line(const CommandLine::Reading& reading) {
    std::optional<Unechoed> unechoed;
    if (is_terminal() && reading.hidden) unechoed.emplace(keyboard());
    if (is_terminal() && reading.fresh) {
      tcflush(keyboard(), TCIFLUSH);
      typed_.consume(typed_.unread().size());
    }
    const auto time = reading.timeout_ms ? std::optional(milliseconds(*reading.timeout_ms)) : std::nullopt;
    while (!contains(typed_.unread(), '\n')) {
      if (typed_.unread().size() > kMaxLineBytes) throw Error("A line of input is longer than 1 MiB.");
      if (wait_readable({cancellation().fd(), keyboard()}, time) != keyboard())
        return {.ended = cancellation().cancelled()};
      if (!typed_.read_from(keyboard())) break;
    }
    const std::string_view unread = typed_.unread();
    if (unread.empty()) return {.ended = true};
    std::string line(cut(unread, '\n').first);
    typed_.consume(std::min(line.size() + 1, unread.size()));
    if (line.ends_with('\r')) line.pop_back();
    return {std::move(line)};
  }

  int keyboard() const { return app_.streams.input.get(); }
  bool is_terminal() const { return isatty(keyboard()) != 0; }

  App& app_;
  Inlet typed_{4096};
};

std::shared_ptr<const Offer> find_command(App& app, const Options& options) {
  const std::vector<ShippedCommand> shipped = shipped_commands();
  const auto known = std::ranges::find(shipped, options.name, &ShippedCommand::name);
  if (known != shipped.end() || has_added_plugins(*app.config())) {
    app.loader(Interface::cli, known != shipped.end() ? known->plugin : "");
    const auto setup = app.host().setup();
    if (const Entry* entry = setup->registry.find(Kind::command, options.name)) return entry->offer;
  }
  if (known != shipped.end())
    throw Error(cat("This command needs the plugin ", known->plugin, ", which did not load."));
  throw Misuse(cat("There is no command \"", options.name, "\".", options.suggestion,
                   "\nRun with --help for more information."));
}

}  // namespace

bool has_added_plugins(const Config& config) {
  return std::ranges::any_of(config.plugins, [](const PluginConfig& plugin) { return !plugin.path.empty(); });
}

std::vector<ShippedCommand> shipped_commands() {
  std::vector<ShippedCommand> commands;
  std::error_code missing;
  for (const auto& file : std::filesystem::directory_iterator(shipped_plugins_folder(), missing)) {
    if (file.path().extension() != ".command") continue;
    const std::string text = read_file(file.path(), 4096);
    const auto [plugin, description] = cut(trim(text), ' ');
    commands.push_back({file.path().stem(), std::string(plugin), std::string(description)});
  }
  std::ranges::sort(commands, {}, &ShippedCommand::name);
  return commands;
}

std::string fault_of_command(const std::string& name, Json schema) {
  const bool is_shipped = std::ranges::count(shipped_commands(), name, &ShippedCommand::name) > 0;
  if (!is_shipped && std::ranges::count(describe_syntax().commands, name, &Syntax::name) > 0)
    return cat("toolhost has a command \"", name, "\" of its own. Give this one another name.");
  for (const char* field : {"help", "config"}) {
    if (schema["properties"][field])
      return cat("The option --", field, " of \"", name, "\" is toolhost's own. Give that field another name.");
  }
  return "";
}

int run_plugin_command(App& app, const Options& options) {
  const std::shared_ptr<const Offer> command = find_command(app, options);
  const Declaration& declared = command->declared;
  const JsonDocument schema = declared.input_schema.parse();
  if (const std::string fault = fault_of_command(command->name, schema.root()); !fault.empty())
    throw Error(cat("Plugin ", command->plugin, ": ", fault));
  const ParsedArguments given = parse_arguments(options, declared.description, schema.root());
  if (!given.help.empty()) {
    app.print(given.help);
    return kSuccess;
  }
  JsonDocument arguments;
  try {
    arguments = declared.input.repair(given.values.parse().root(), Leniency::types).parse();
  } catch (const Error& error) {
    throw Misuse(error.what());
  }

  const StateWatcher state_watcher(app.state());
  const ChangeWatcher settings(app.state().changes, Topic::documents, [&app] { app.loader().follow_store(); });
  const DocumentWatch documents(app.host());
  const Caller owner = Caller::owner();
  Origin origin{&owner};
  const CancelOnSignal interrupt(origin.cancellation);
  hosting::Awaited<CommandCall> call(app, origin);
  call.input = arguments.root();
  call.run(*command->handler);
  if (const std::string text = call.reply.text(); !text.empty())
    call.print(cat(text, text.ends_with('\n') ? "" : "\n"), call.reply.failed);
  return call.reply.failed ? kFailure : kSuccess;
}

}  // namespace toolhost::cli
