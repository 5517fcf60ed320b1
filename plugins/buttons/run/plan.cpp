#include "run/plan.hpp"

#include "catalog/names.hpp"
#include "catalog/rules.hpp"
#include "catalog/variable_renames.hpp"

namespace toolhost::buttons {
namespace {

constexpr size_t kMaxSuggestions = 20;

std::string closed_gate(const Settings& settings, const SavedButton& saved, const Setting& setting, bool terminal) {
  const Button& button = saved.button;
  if (!settings.allow_execution) {
    return "Running buttons is switched off. The owner switches it on with `allow_execution = true` under "
           "[plugins.buttons] in toolhost's config file.";
  }
  if (!setting.is_granted) {
    std::string_view why = " is not granted: its mcp_executable is false.";
    if (button.mcp_executable)
      why = " uses a machine or a profile that tools can change, so mcp_executable in the config file is not enough.";
    if (!saved.grant.empty())
      why = " has lost mcp_executable: it, its profile or a machine has changed since it was granted.";
    return cat("The button ", in_quotes(button.name), why,
               " Only a person can grant it: with `toolhost call grant_buttons id=", button.id,
               "`, or by approving a call of grant_buttons.");
  }
  if (mode_of(button) == "terminal" && !terminal) {
    return cat("The button ", in_quotes(button.name),
               " is in terminal mode, which needs a person: an admin opens it in the console. If the command ",
               "needs no input, set its execution_mode to \"output\".");
  }
  return {};
}

std::vector<Machine> choose_targets(const std::vector<Machine>& targets, std::string_view choice) {
  const std::string wanted = folded(choice);
  if (wanted.empty() && targets.size() == 1) return targets;
  std::vector<Machine> chosen;
  std::ranges::copy_if(targets, std::back_inserter(chosen), [&](const Machine& target) {
    return !wanted.empty() && (folded(target.id) == wanted || folded(target.name) == wanted);
  });
  if (chosen.size() == 1) return chosen;
  if (wanted == "all") return targets;

  JsonText listed = json_array();
  for (const Machine& target : targets) listed.push(json_object({{"id", target.id}, {"name", target.name}}));
  const std::string problem = wanted.empty() ? "This button has several targets."
                                             : cat(in_quotes(choice), " is not one of this button's targets.");
  throw Error(json_object({{"requires_target", true},
                           {"targets", listed},
                           {"message", cat("Nothing has run. ", problem,
                                           " Call again with machine set to one of these, or to \"all\".")}})
                  .str());
}

void check_system(const Button& button, const Machine& target) {
  const bool is_for_windows = button.os == "windows";
  if (button.os.empty() || is_for_windows == (target.os == "windows")) return;
  throw Error(cat("The button ", in_quotes(button.name), " is written for ", button.os, ", and the os of ", target.name,
                  " is ", target.os.empty() ? "not set" : target.os,
                  ". Correct the button's machine_ids or os, or the machine's os."));
}

JsonText describe_missing(const Catalog& catalog, const std::string& name, const Variable& rules) {
  std::vector<std::string> saved =
      rules.secret.value_or(false) ? std::vector<std::string>() : catalog.saved_values(name);
  if (saved.size() > kMaxSuggestions) saved.resize(kMaxSuggestions);
  return json_object({{"name", name}}).add_all(to_json(rules)).add("saved_values", saved.empty() ? JsonText() : saved);
}

/// The values of a button's variables, checked against its rules.
struct Filling {
  Filling(const Context& context, const Button& button, const std::vector<std::string>& names,
          const RunRequest& request) {
    for (const auto& [name, value] : request.variables) {
      if (std::ranges::find(names, name) != names.end()) continue;
      throw Error(cat("The button has no variable ", in_quotes(name), '.', did_you_mean(name, names),
                      " It has: ", names.empty() ? "none" : join(names, ", "), "."));
    }
    std::vector<std::string> missing;
    JsonText wanted = json_array();
    for (const std::string& name : names) {
      const Variable rules = rules_for(button, name);
      if (is_secret(rules)) hidden.insert(name);
      if (std::optional<std::string> value = value_of(context, name, rules, request)) {
        values[name] = std::move(*value);
      } else {
        missing.push_back(name);
        wanted.push(describe_missing(context.catalog, name, rules));
      }
    }
    if (missing.empty()) return;
    throw Error(
        json_object({{"requires_variables", true},
                     {"variables", wanted},
                     {"message", cat("Nothing has run: ", join(missing, ", "), missing.size() == 1 ? " is" : " are",
                                     " required. Ask the user, and call again with values that are not blank.")}})
            .str());
  }

  static std::optional<std::string> value_of(const Context& context, const std::string& name, const Variable& rules,
                                             const RunRequest& request) {
    const auto given = request.variables.find(name);
    if (!rules.from_secret) {
      if (given == request.variables.end()) return rules.fallback;
      // A blank value would widen a path or a pattern, as in `rm -r cache/{{project}}`.
      if (is_disallowed_blank(rules, given->second)) return std::nullopt;
      check_value(name, rules, given->second);
      return given->second;
    }
    if (given != request.variables.end()) throw Error(cat(name, " comes from a stored secret. Leave it out."));
    // A dry run needs no grant, so not even a refusal may depend on the secret.
    if (request.dry_run) return "secret";
    if (auto secret = context.secrets.get(*rules.from_secret)) return secret;
    throw Error(cat("The secret for ", name, " is missing. The owner stores it with `toolhost secret set ",
                    *rules.from_secret, "`."));
  }

  Template::Values values;
  std::set<std::string> hidden;
};

std::string shown_command(const Plan& plan) {
  const bool are_alike =
      std::ranges::all_of(plan.steps, [&](const Plan::Step& step) { return step.shown == plan.steps[0].shown; });
  if (are_alike) return plan.steps[0].shown;
  std::vector<std::string> commands;
  for (const Plan::Step& step : plan.steps) commands.push_back(cat("# ", step.target.name, '\n', step.shown));
  return join(commands, "\n");
}

void add_steps(const Context& context, const RunRequest& request, Plan& plan) {
  const std::vector<Machine> targets = choose_targets(plan.setting.targets, request.machine);
  std::optional<Filling> filling;
  JsonText identity = json_array({plan.button.id, plan.setting.fingerprint, request.dry_run, request.terminal});
  for (const Machine& target : targets) {
    check_system(plan.button, target);
    const Template command = template_of(plan.button, shell_of(target));
    if (!filling) filling.emplace(context, plan.button, command.variables(), request);
    plan.steps.push_back({target, command.fill(filling->values), command.show(filling->values, filling->hidden)});
    identity.push(target.id).push(plan.steps.back().command);
    // Most programs that want a terminal also offer a way out to a shell.
    if ((request.terminal || is_free_shell(plan.button, command)) && !request.dry_run) {
      plan.preview.effect = Effect::destructive;
      plan.preview.role = Role::admin;
    }
  }
  for (const std::string& name : filling->hidden) plan.secret_values.push_back(filling->values.at(name));
  plan.preview.command = shown_command(plan);
  plan.preview.target = describe_targets(targets);
  // Without `confirmed`, so that the call which a client repeats with it meets the approval of the first.
  plan.preview.identity = digest(identity.str());
}

void check_terminal(const Plan& plan) {
  if (mode_of(plan.button) != "terminal") throw Error("This button is not in terminal mode. Leave terminal out.");
  if (plan.steps.size() > 1) throw Error("A terminal opens on one machine. Set machine to one of the targets.");
  if (!plan.secret_values.empty()) {
    throw Error("A button in terminal mode cannot have a secret variable. Let its command ask for the value.");
  }
}

}  // namespace

Plan make_plan(const Context& context, const RunRequest& request) {
  const SavedButton saved =
      request.id.empty() ? context.catalog.find_button_by_name(request.name) : context.catalog.find_button(request.id);
  if (const auto problem = describe_detached_secret(saved.button)) throw Error(cat("Nothing has run. ", *problem));
  if (!request.through_tool.empty() && request.through_tool != saved.button.tool_name) {
    throw Error("This button is no longer published under this name.");
  }
  Plan plan;
  plan.button = saved.button;
  plan.setting = Resolver(context).resolve(saved);
  plan.obstacle = closed_gate(context.settings, saved, plan.setting, request.terminal);
  if (!plan.obstacle.empty() && !request.dry_run) throw Error(cat("Nothing has run. ", plan.obstacle));
  add_steps(context, request, plan);
  if (request.terminal) check_terminal(plan);
  plan.preview.details = describe_setting(plan.button, plan.setting);

  if (request.dry_run) {
    plan.preview.command.insert(0, "# dry run\n");
    plan.preview.already_approved = true;
  } else if (plan.button.confirm_before_run && !context.settings.trusts_client()) {
    plan.preview.needs_person = true;
  } else if (plan.button.confirm_before_run && !request.confirmed) {
    throw Error(
        json_object({{"requires_confirmation", true},
                     {"command", plan.preview.command},
                     {"machine", unless_empty(plan.preview.target)},
                     {"message",
                      "Nothing has run. Show the user this command. If they agree, call again with confirmed=true."}})
            .str());
  }
  return plan;
}

}  // namespace toolhost::buttons
