#include "core/cli/options.hpp"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <span>
#include <toolhost/strings.hpp>

#include "core/base/build_info.hpp"
#include "core/cli/brief_help.hpp"
#include "core/cli/commands.hpp"
#include "core/cli/plugin_commands.hpp"
#include "core/cli/syntax.hpp"
#include "core/setup/clients.hpp"

namespace toolhost::cli {
namespace {

constexpr const char* kFooter = R"(With no command and piped input, toolhost serves MCP on stdio.
`toolhost COMMAND --help` describes a command.
Exit codes: 0 success, 1 failure, 2 a mistake in the command line or the config.)";

/// The first word that is neither an option nor the config file.
std::string command_word(std::span<char*> words) {
  for (size_t i = 1; i < words.size(); ++i) {
    const std::string_view word = words[i];
    if (word == "-c" || word == "--config") {
      ++i;
    } else if (!word.starts_with("--config=")) {
      return word.starts_with('-') ? "" : std::string(word);
    }
  }
  return "";
}

class Grammar {
 public:
  /// Clients wait for `serve` to start, so it may go without the other commands.
  explicit Grammar(Options& options, bool only_serving = false) : options_(options) {
    root_.formatter(std::make_shared<BriefHelp>());
    root_.footer(kFooter)->fallthrough()->require_subcommand(0, 1);
    root_.set_version_flag("--version", cat("toolhost ", kVersion));
    add_value(root_, "-c,--config", options.config, "FILE", Values::path,
              "Default: $TOOLHOST_CONFIG, else ~/.config/toolhost/config.toml");
    root_.add_flag_callback("--mcp-server", [&options] { options.command = serve; }, "The same as `serve`");
    if (!only_serving) add_first_steps();
    add_serving();
    if (only_serving) return;
    add_approvals();
    add_tokens();
    add_secrets();
    add_audit();
    add_backup_commands();
    add_plugins();
    add_system_files();
  }

  /// Returns the exit code if there is nothing to run.
  std::optional<int> parse(int argc, char** argv) {
    const std::string word = command_word({argv, static_cast<size_t>(argc)});
    const bool is_own = std::ranges::count(commands_of(root_), word) > 0;
    if (!is_own) add_shipped_commands();
    try {
      if (!is_own && !word.empty()) return leave_to_plugin(word, argc, argv);
      root_.parse(argc, argv);
    } catch (const CLI::ExtrasError& error) {
      std::cerr << error.what() << '.' << suggest_command() << "\nRun with --help for more information.\n";
      return kMisuse;
    } catch (const CLI::ParseError& error) {
      return root_.exit(error) == 0 ? kSuccess : kMisuse;
    }
    if (options_.command == nullptr && root_.get_subcommands().empty() && isatty(STDIN_FILENO) == 0)
      options_.command = serve;
    if (options_.command != nullptr) return std::nullopt;
    std::cerr << root_.help();
    return kMisuse;
  }

  Syntax syntax() {
    add_shipped_commands();
    return syntax_of(root_);
  }

 private:
  Parameter parameter_of(const CLI::Option& option) const {
    Parameter parameter{{}, "", option.get_description(), option.get_required(), option.get_items_expected_max() > 1};
    for (const std::string& name : option.get_snames()) parameter.flags.push_back('-' + name);
    for (const std::string& name : option.get_lnames()) parameter.flags.push_back("--" + name);
    const std::string type = option.get_type_name();
    if (option.get_items_expected_max() > 0) parameter.label = cut(type, ':').first;
    if (parameter.flags.empty() && parameter.label.empty()) parameter.label = option.get_name();
    parameter.choices = choices_of(option);
    if (values_.contains(&option)) parameter.values = values_.at(&option);
    return parameter;
  }

  Syntax syntax_of(const CLI::App& command) const {
    Syntax syntax{command.get_name(), command.get_description(), command.get_footer()};
    for (const CLI::Option* option : command.get_options()) syntax.parameters.push_back(parameter_of(*option));
    for (const CLI::App* inner : command.get_subcommands({})) syntax.commands.push_back(syntax_of(*inner));
    return syntax;
  }

  static std::vector<std::string> commands_of(const CLI::App& parent) {
    std::vector<std::string> names;
    for (const CLI::App* command : parent.get_subcommands({})) names.push_back(command->get_name());
    return names;
  }

  /// Only the config file is ours to read. The plugin's schema says what the rest means.
  std::nullopt_t leave_to_plugin(const std::string& word, int argc, char** argv) {
    CLI::App outer;
    outer.allow_extras()->set_help_flag();
    outer.add_option("-c,--config", options_.config);
    outer.parse(argc, argv);
    options_.command = run_plugin_command;
    options_.name = word;
    options_.words = outer.remaining();
    options_.words.erase(options_.words.begin());
    options_.suggestion = did_you_mean(word, commands_of(root_));
    return std::nullopt;
  }

  CLI::App& add(CLI::App& parent, const char* name, const char* description, Command command = nullptr) {
    CLI::App* added = parent.add_subcommand(name, description)->footer("");
    if (command != nullptr) added->callback([this, command] { options_.command = command; });
    return *added;
  }

  template <class Value>
  CLI::Option* add_value(CLI::App& command, const char* name, Value& value, const char* label, Values values,
                         const std::string& description) {
    CLI::Option* option = command.add_option(name, value, description)->type_name(label);
    values_[option] = values;
    return option;
  }

  CLI::App& with_name(CLI::App& command, const char* label, const std::string& description,
                      Values values = Values::text) {
    add_value(command, label, options_.name, "", values, description)->required();
    return command;
  }

  void add_access(CLI::App& command) {
    CLI::Option* role = add_value(command, "--role", options_.role, "ROLE", Values::role,
                                  "Every tool of this role: viewer, operator or admin");
    add_value(command, "--tools", options_.tools, "A,B", Values::tools, "Exactly these tools")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->excludes(role);
    command.add_flag("--can-approve", options_.can_approve, "A person uses this client, so approvals may be put to it");
  }

  /// Returns --write.
  CLI::Option* add_writing(CLI::App& command, const char* description) {
    CLI::Option* write = command.add_flag("--write", options_.write, description);
    command.add_flag("--replace", options_.replace, "Replace a different one that is there")->needs(write);
    return write;
  }

  CLI::App& with_json(CLI::App& command) {
    command.add_flag("--json", options_.json, "Print JSON");
    return command;
  }

  void add_shipped_commands() {
    for (const ShippedCommand& shipped : shipped_commands()) {
      add(root_, shipped.name.c_str(), shipped.description.c_str())
          .footer(cat("`toolhost ", shipped.name, " --help` shows its options."));
    }
  }

  void add_first_steps() {
    CLI::App& start = add(root_, "init", "Write a first config, from a few questions or a preset", init);
    InitOptions& given = options_.init;
    add_value(start, "--preset", given.preset, "NAME", Values::text, "Ask nothing, and take what is usual")
        ->transform(CLI::IsMember(std::vector<std::string>(kPresets.begin(), kPresets.end()), CLI::ignore_case));
    add_value(start, "--root", given.roots, "FOLDER", Values::path,
              "A folder that file tools may reach; may be repeated")
        ->allow_extra_args(false);
    add_value(start, "--apps-dir", given.apps_dir, "FOLDER", Values::path, "homelab: where apps keep their data");
    add_value(start, "--listen", given.listen, "ADDRESS", Values::text, "homelab: the server's address and port");
    add_value(start, "--host", given.hosts, "NAME", Values::text, "homelab: what clients call it; may be repeated")
        ->allow_extra_args(false);
    add_connect();
    with_json(add(root_, "doctor", "Check the set-up, and say how to fix what is wrong", doctor))
        .footer("Exit codes: 0 no problem, though perhaps warnings; 1 a problem; 2 a mistake in the config.");
  }

  void add_connect() {
    CLI::App& command = with_name(add(root_, "connect", "Print the entry for an MCP client, or add it", connect_client),
                                  "CLIENT", join(setup::client_names(), ", "), Values::client);
    ConnectOptions& given = options_.connect;
    CLI::Option* write = add_writing(command, "Add the entry to the client's file, and keep a backup");
    add_value(command, "--file", given.file, "FILE", Values::path, "Another file, such as a project's")->needs(write);
    CLI::Option* ssh = add_value(command, "--ssh", given.ssh, "HOST", Values::text,
                                 "For a client elsewhere, which reaches this machine as `ssh HOST`");
    add_value(command, "--program", given.program, "PATH", Values::text,
              "toolhost's path on HOST, if that is another machine")
        ->needs(ssh);
    command.add_flag("--http", options_.http, "Connect to the HTTP server, with a new token")->excludes(ssh);
    add_value(command, "--url", given.url, "URL", Values::text, "The same, at this address")->excludes(ssh);
    add_access(command);
    add_value(command, "--token-name", given.token_name, "NAME", Values::text, "Of the new token (default: CLIENT)");
    command.add_flag("--token-stdin", given.token_from_stdin, "Read an existing token from the terminal or stdin")
        ->excludes("--role", "--tools", "--can-approve", "--token-name");
    command.add_flag("--prompt", given.prompt, "Print only a system prompt to paste")->excludes(write);
    command.footer(
        "Examples:\n  toolhost connect claude-code --write\n  toolhost connect claude-desktop --ssh me@nas\n"
        "  toolhost connect cursor --http --role operator --write");
  }

  void add_system_files() {
    CLI::App& service = add(root_, "service", "Print a systemd unit for the HTTP server, or install it", print_service);
    CLI::Option* write = add_writing(service, "Save it among your own units");
    CLI::Option* system =
        service.add_flag("--system", options_.service.system, "A system unit, under an account of its own")
            ->excludes(write);
    add_value(service, "--account", options_.service.account, "NAME", Values::text, "Default: toolhost")->needs(system);
    add(root_, "certificate", "Make or renew the HTTP server's self-signed certificate", renew_certificate);
    with_name(add(root_, "completion", "Print the script for a shell's Tab key", print_completion), "SHELL",
              "The shell")
        .footer(
            "For ~/.bashrc: source <(toolhost completion bash)\nFor ~/.zshrc, after compinit: source <(toolhost "
            "completion zsh)\nFor config.fish: toolhost completion fish | source")
        ->get_option("SHELL")
        ->transform(CLI::IsMember({"bash", "zsh", "fish"}, CLI::ignore_case));
    add(root_, "manual", "Print the manual page, in roff", print_manual)
        .footer("To read it: toolhost manual | man -l -");
  }

  void add_serving() {
    add(root_, "serve", "Serve MCP on stdio, or on HTTP", serve)
        .add_flag("--http", options_.http, "Serve on HTTP, at http.listen (default 127.0.0.1:8765)");
    add_value(with_json(add(root_, "tools", "List the tools, with their effects and roles", list_tools)), "TOOL",
              options_.name, "", Values::tool, "Describe this one, with its arguments");
    CLI::App& call = add(root_, "call", "Call a tool as the owner: admin, approved and audited", call_tool);
    with_json(with_name(call, "TOOL", "The tool's name", Values::tool));
    add_value(call, "ARGUMENT", options_.assignments, "KEY=VALUE", Values::assignment,
              "An argument. Write lists and objects as JSON");
    call.add_option("--args", options_.arguments, "Arguments as a JSON object, or - to read one from stdin")
        ->type_name("JSON");
    call.footer(
        "`toolhost tools TOOL` shows a tool's arguments.\nExample: toolhost call run_command command='df -h' cwd=/tmp");
  }

  void add_approvals() {
    CLI::App& list = with_json(
        add(root_, "approvals", "Show the calls that wait for you, and what you have allowed", show_approvals));
    CLI::Option* watch =
        list.add_flag("--watch", options_.follow, "Stay, and answer calls as they come; they wait 45 s for you");
    add_value(list, "--revoke", options_.revoke, "ID", Values::granted, "Withdraw an approval")->excludes(watch);

    CLI::App& allow = with_name(add(root_, "approve", "Let a waiting call run once", approve), "ID",
                                "From `toolhost approvals`", Values::waiting);
    CLI::Option* always = allow.add_flag("--always", options_.always, "Always allow exactly this, for this client");
    allow
        .add_option("--for", options_.duration,
                    "Allow this tool on this machine for this client, for a time such as 1h")
        ->type_name("TIME")
        ->excludes(always);
    with_name(add(root_, "reject", "Turn a waiting call down", reject), "ID", "From `toolhost approvals`",
              Values::waiting);
  }

  void add_tokens() {
    CLI::App& token = add(root_, "token", "Manage the bearer tokens of HTTP clients");
    CLI::App& create =
        with_name(add(token, "create", "Make a token, and print it once", create_token), "NAME", "Whose it is");
    add_access(create);
    create.footer("With neither --role nor --tools, it gets the recommended selection: safe tools only.");
    with_json(add(token, "list", "List the tokens", list_tokens));
    with_name(add(token, "regenerate", "Replace a token; the old one stops working at once", regenerate_token), "NAME",
              "Its name", Values::token);
    with_name(add(token, "revoke", "Remove a token, at once", revoke_token), "NAME", "Its name", Values::token);
  }

  void add_secrets() {
    CLI::App& secret = add(root_, "secret", "Manage secrets, which are sealed, and masked in results and logs");
    with_name(add(secret, "set", "Store a secret, read from the terminal or stdin", set_secret), "NAME",
              "What plugins call it", Values::secret);
    with_json(add(secret, "list", "List the secrets' names", list_secrets));
    with_name(add(secret, "remove", "Remove a secret", remove_secret), "NAME", "Its name", Values::secret);
  }

  void add_audit() {
    CLI::App& audit = with_json(add(root_, "audit", "Show the audit log", show_audit));
    CLI::Option* follow =
        audit.add_flag("-f,--follow", options_.follow, "Stay, and show rows as they come; with --json, one to a line");
    audit.add_option("--outcome", options_.outcome, "Only rows with this outcome, such as failed or refused")
        ->type_name("OUTCOME")
        ->excludes(follow);
    audit.add_option("-n,--limit", options_.limit, "How many of the latest rows (default 50)")
        ->type_name("N")
        ->check(CLI::Range(0, 1'000'000).description(""));
  }

  void add_backup_commands() {
    with_name(
        add(root_, "backup", "Write the config, the store, its key and plugins' data to an archive", create_backup),
        "FILE", "The archive to write, such as toolhost.tar.gz", Values::path)
        .footer("Servers may keep running. The exit code is 1 if a file could not be read.")
        ->add_flag("--replace", options_.replace, "Replace FILE if it exists");
    with_name(add(root_, "restore", "Replace the config and the state with a backup's", restore_backup), "FILE",
              "An archive from `toolhost backup`", Values::path)
        .footer("Servers may keep running. What is replaced is saved, and revoked tokens stay revoked.");
  }

  void add_plugins() {
    CLI::App& plugin = add(root_, "plugin", "List, check and write plugins");
    with_json(add(plugin, "list", "Show each plugin's state, and why one failed", list_plugins));
    with_name(add(plugin, "check", "Load a plugin in isolation, and report what clients would refuse", check_plugin),
              "FILE", "Its .so file", Values::path);
    with_name(add(plugin, "new", "Write a plugin project into a new folder", new_plugin), "NAME",
              "The plugin's name, and the folder's")
        .add_option("--lang", options_.language, "Default: cpp")
        ->transform(CLI::IsMember({"cpp", "c", "rust"}, CLI::ignore_case));
  }

  std::string suggest_command() const {
    const CLI::App* reached = &root_;
    while (!reached->get_subcommands().empty()) reached = reached->get_subcommands().front();
    std::vector<std::string> names = commands_of(*reached);
    for (const CLI::Option* option : reached->get_options()) names.push_back(option->get_name());
    const std::vector<std::string> unknown = root_.remaining(true);
    if (unknown.empty()) return "";
    return std::ranges::count(names, unknown.front()) > 0 ? " It goes after the command."
                                                          : did_you_mean(unknown.front(), names);
  }

  Options& options_;
  std::map<const CLI::Option*, Values> values_;
  CLI::App root_{"toolhost gives an AI client safe hands on your machines, over MCP.", "toolhost"};
};

}  // namespace

Options parse_options(int argc, char** argv) {
  if (argc > 1 && std::string_view(argv[1]) == kCompletionWord) return completion_options({argv + 2, argv + argc});
  Options options;
  const bool only_serving = command_word({argv, static_cast<size_t>(argc)}) == "serve";
  if (const auto code = Grammar(options, only_serving).parse(argc, argv)) {
    std::cout.flush();
    exit_now(*code);
  }
  return options;
}

Syntax describe_syntax() {
  Options unused;
  return Grammar(unused).syntax();
}

}  // namespace toolhost::cli
