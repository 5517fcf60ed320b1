#include <unistd.h>

#include <algorithm>

#include "core/base/visible.hpp"
#include "core/calls/discovery.hpp"
#include "core/calls/trip.hpp"
#include "core/cli/commands.hpp"
#include "core/cli/table.hpp"
#include "core/cli/terminal.hpp"
#include "core/mcp/content.hpp"
#include "core/mcp/rpc.hpp"

namespace toolhost::cli {
namespace {

std::string summary_of(std::string_view description) {
  constexpr size_t kWidth = 70;
  const std::string_view sentence = description.substr(0, std::min(description.find(". "), description.find('\n')));
  return sentence.size() <= kWidth ? std::string(sentence) : cat(utf8_prefix(sentence, kWidth - 3), "...");
}

std::string describe_usage(const Declaration& tool) {
  const JsonDocument schema = tool.input_schema.parse();
  const auto required = from_json<std::vector<std::string>>(schema["required"]);
  std::vector<Row> rows{{"ARGUMENT", "TAKES", "DEFAULT", "DESCRIPTION"}};
  for (const auto [name, property] : schema["properties"].members()) {
    std::vector<std::string> choices;
    for (const Json choice : property["enum"].items()) choices.emplace_back(choice.text());
    rows.push_back({cat(name), choices.empty() ? cat(property["type"].text()) : join(choices, "|"),
                    std::ranges::count(required, name) > 0 ? "required" : cat(property["default"].text()),
                    cat(property["description"].string())});
  }
  return cat('\n', make_visible(tool.description, "\n"), "\n\n",
             rows.size() > 1 ? format_table(rows) : "It takes no arguments.\n");
}

/// Values stay strings here. The schema check turns "5" into a number where the tool wants one.
JsonDocument read_arguments(App& app, const Options& options) try {
  const std::string given = options.arguments == "-"
                                ? read_all(app.streams.input.get(), mcp::kMaxMessageBytes, "the arguments")
                                : options.arguments;
  const JsonDocument base(given.empty() ? "{}" : given);
  if (!base.root().is_object()) throw Error("--args takes a JSON object.");
  JsonText arguments = base.root();
  for (const std::string_view assignment : options.assignments) {
    const size_t equals = assignment.find('=');
    if (equals == std::string_view::npos)
      throw Error(cat('"', assignment, "\" is not KEY=VALUE. Quote a value that has spaces."));
    if (!is_utf8(assignment)) throw Error(cat("The value of ", assignment.substr(0, equals), " is not UTF-8."));
    arguments.add(assignment.substr(0, equals), assignment.substr(equals + 1));
  }
  return arguments.parse();
} catch (const Error& error) {
  throw Misuse(cat("Cannot read the arguments. ", error.what()));
}

std::string for_people(const hosting::Reply& reply, bool to_terminal) {
  std::string text;
  reply.for_each([&](hosting::Reply::Part part) {
    if (part.kind != TH_TEXT) {
      text += format_outline(JsonDocument(part.bytes).root());
      return;
    }
    text += to_terminal ? make_visible(part.bytes, "\n", "\t") : std::string(part.bytes);
    if (!text.ends_with('\n')) text += '\n';
  });
  return text;
}

/// Some failures are JSON objects, for a model to act on.
std::string failure_for_people(const std::string& text) {
  try {
    if (text.starts_with('{')) return cat(trim(format_outline(JsonDocument(text).root())));
  } catch (const Error&) {
    // It only starts like one.
  }
  return make_visible(text, "\n", "\t");
}

/// The structured result if there is one, else the text as a string, else the MCP content blocks.
JsonText for_programs(const hosting::Reply& reply) {
  if (reply.failed) return json_object({{"error", reply.text()}});
  if (!reply.json().empty()) return JsonText::raw(std::string(reply.json()));
  return reply.is_only_text() ? reply.text() : mcp::tool_result(reply);
}

}  // namespace

int list_tools(App& app, const Options& options) {
  app.loader();
  const auto setup = app.host().setup();
  const Caller client{"", Interface::stdio, {.role = Role::admin}};
  PolicyConfig policy = setup->config->policy;
  if (std::exchange(policy.paused, false)) App::tell("toolhost is paused: clients see none of these.");

  std::vector<Row> rows{{"TOOL", "EFFECT", "ROLE", "POLICY", "PLUGIN", "DESCRIPTION"}};
  JsonText tools = json_array();
  for (const Entry& entry : setup->registry.all(Kind::tool)) {
    const Offer& tool = *entry.offer;
    if (tool.plugin.empty() || !entry.enabled || (!options.name.empty() && tool.name != options.name)) continue;
    const Verdict verdict = judge(policy, client, entry, {});
    const Rule rule = verdict == Verdict::run ? Rule::allow : entry.rule.value_or(Rule::ask);
    const Declaration& declared = tool.declared;
    rows.push_back({tool.name, cat(name_of(declared.effect)), cat(name_of(declared.role)), cat(name_of(rule)),
                    tool.plugin, summary_of(declared.description)});
    tools.push(json_object({{"name", tool.name},
                            {"effect", to_json(declared.effect)},
                            {"role", to_json(declared.role)},
                            {"policy", to_json(rule)},
                            {"recommended", is_recommended(declared)},
                            {"plugin", tool.plugin},
                            {"description", declared.description},
                            {"input_schema", declared.input_schema},
                            {"output_schema", declared.output_schema}}));
  }
  if (!options.name.empty() && rows.size() == 1)
    throw Error(describe_unknown_tool(*setup, Caller::owner(), options.name));
  app.print_list(tools, rows, options.json, "No tools. `toolhost plugin list` shows the plugins.");
  if (!options.name.empty() && !options.json)
    app.print(describe_usage(setup->registry.find(Kind::tool, options.name)->declared()));
  return kSuccess;
}

int call_tool(App& app, const Options& options) {
  const JsonDocument arguments = read_arguments(app, options);
  app.loader();
  const Caller owner = Caller::owner();
  Origin origin{&owner};
  std::optional<CancelOnSignal> interrupt(origin.cancellation);
  const Arrival reply = call_and_wait(app.host(), origin, options.name, arguments.root());
  interrupt.reset();

  if (options.json) {
    app.print_json(for_programs(reply));
  } else if (reply.failed) {
    App::tell(failure_for_people(reply.text()));
  } else {
    app.print(for_people(reply, isatty(app.streams.output.get()) != 0));
  }
  return reply.has_work_failed ? kFailure : kSuccess;
}

}  // namespace toolhost::cli
