#include "run/publisher.hpp"

#include "catalog/rules.hpp"
#include "catalog/variable_renames.hpp"
#include "run/run.hpp"

namespace toolhost::buttons {
namespace {

Field argument_for(const std::string& name, const Variable& rules) {
  const bool is_number = rules.type == "number" && !rules.choices;
  Field field{
      .name = name,
      .description = cat(rules.description.value_or(cat("The value for {{", name, "}}")),
                         rules.pattern ? cat(". It must match ", *rules.pattern) : "",
                         rules.fallback ? cat(". Default: ", *rules.fallback) : ""),
      .required = !rules.fallback,
      .schema = is_number ? &Codec<int64_t>::schema : &Codec<std::string>::schema,
      .read = [name](Json value, void* request) { static_cast<RunRequest*>(request)->variables[name] = value.text(); },
      .write = [](const void* /*request*/) { return JsonText(); },
  };
  field.keywords.add("enum", rules.choices);
  if (rules.secret.value_or(false)) field.keywords.add("writeOnly", true);
  return field;
}

}  // namespace

void Publisher::refresh() {
  const std::lock_guard lock(mutex_);
  std::map<std::string, Button> wanted;
  for (SavedButton& saved : context_.catalog.buttons_in(keys::kPublished)) {
    if (!Resolver(context_).seems_granted(saved) || (!saved.is_declared && wanted.contains(saved.button.tool_name)))
      continue;
    wanted[saved.button.tool_name] = saved.button;
  }
  std::erase_if(offered_, [&](const auto& tool) {
    if (!wanted.contains(tool.first)) plugin_.withdraw_tool(tool.first);
    return !wanted.contains(tool.first);
  });
  for (const auto& [name, button] : wanted) {
    if (const JsonText now = to_json(button); std::exchange(offered_[name], now) != now) offer(button);
  }
}

void Publisher::offer(const Button& button) {
  const Template command = template_of(button);
  Fields<RunRequest> arguments;
  const bool has_detached_secret = describe_detached_secret(button).has_value();
  for (const std::string& variable : command.variables()) {
    Variable rules = rules_for(button, variable);
    if (has_detached_secret) rules.secret = true;  // The call is refused, and its arguments are audited.
    if (!rules.from_secret) arguments.list.push_back(argument_for(variable, rules));
  }
  if (button.machine_ids.size() > 1) {
    arguments.list.push_back(
        arg(&RunRequest::machine, "machine", "A target's name, or all. Leave it out to list them").optional().field());
  }
  if (button.confirm_before_run && context_.settings.trusts_client()) {
    arguments.list.push_back(
        arg(&RunRequest::confirmed, "confirmed", "The user has agreed to the command").optional().field());
  }
  const std::string description = cat("Runs the button \"", button.name, "\". ", utf8_prefix(button.tooltip, 1000));
  ToolBuilder<RunRequest> tool(plugin_.host(), button.tool_name, trim(description), std::move(arguments));
  tool.title(button.name).rank(60);
  is_free_shell(button, command) ? tool.destructive() : tool.mutates();
  offer_run(tool, context_, [id = button.id, name = button.tool_name](RunRequest& request) {
    request.id = id;
    request.through_tool = name;
  });
}

}  // namespace toolhost::buttons
