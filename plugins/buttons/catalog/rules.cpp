#include "catalog/rules.hpp"

#include <re2/re2.h>

#include "catalog/names.hpp"

namespace toolhost::buttons {
namespace {

constexpr size_t kMaxLabelBytes = 256;
constexpr size_t kMaxTextBytes = 4096;
constexpr size_t kMaxCommandBytes = 65536;
constexpr size_t kMaxValueBytes = 16384;
constexpr size_t kMaxTargets = 100;
constexpr size_t kMaxVariables = 100;
constexpr size_t kMaxSavedValues = 1000;
constexpr size_t kMaxToolName = 40;
constexpr std::string_view kToolPrefix = "button_";

bool only(std::string_view text, std::string_view letters) {
  return text.find_first_not_of(letters) == std::string::npos;
}

void check_text(std::string_view field, std::string_view text, size_t limit) {
  if (text.size() > limit) throw Error(cat(field, " is longer than ", limit, " bytes. Shorten it."));
  if (contains(text, '\0')) throw Error(cat(field, " holds a NUL character. Remove it."));
}

void tidy_label(std::string_view field, std::string& label) {
  label = std::string(trim(label));
  check_text(field, label, kMaxLabelBytes);
  if (std::ranges::any_of(label, [](unsigned char byte) { return byte < ' '; })) {
    throw Error(cat(field, " holds a line break or a control character. Remove it."));
  }
}

void tidy_choice(std::string_view field, std::string& choice, std::string_view choices) {
  choice = lower_case(trim(choice));
  if (choice.empty() || is_among(choice, choices)) return;
  throw Error(cat(field, " is ", in_quotes(choice), ". Leave it empty, or use one of: ", choices, "."));
}

void tidy_identity(std::string& id, std::string& name, std::string& user) {
  if (id.empty() || id.size() > 64 || !only(id, cat(kNameLetters, "-."))) {
    throw Error("An id has 1 to 64 letters, digits, '_', '-' and '.'.");
  }
  tidy_label("name", name);
  if (name.empty()) throw Error("name is empty. Give it one.");
  tidy_label("The user to run as", user);
  if (user.starts_with('-') || !only(user, cat(kNameLetters, "-.@$#"))) {
    throw Error(cat(in_quotes(user), " is not a user's name. Give the name alone, such as www-data."));
  }
}

void check_variable_name(const std::string& name) {
  if (name.empty() || name.size() > 64 || !only(name, kNameLetters)) {
    throw Error(cat(in_quotes(name), " is not a variable's name, which has 1 to 64 letters, digits and '_'."));
  }
}

void check_rules(const Button& button, const std::string& name) {
  check_variable_name(name);
  const Variable rules = rules_for(button, name);
  check_text(cat("The rules of ", name), to_json(rules).str(), kMaxValueBytes);
  if (rules.pattern) {
    const RE2 pattern(*rules.pattern, RE2::Quiet);
    if (!pattern.ok()) throw Error(cat("The pattern of ", name, " is not valid RE2: ", pattern.error(), "."));
  }
  if (rules.choices && rules.choices->empty())
    throw Error(cat("The choices of ", name, " are empty. List some, or leave them out."));
  if (rules.secret.value_or(false) && (!rules.fallback.value_or("").empty() || rules.choices)) {
    throw Error(cat(name,
                    " is secret, so a default or choices would show it. Store it with `toolhost secret set`, and name "
                    "it in from_secret."));
  }
  for (const std::string& choice : rules.choices.value_or(std::vector<std::string>())) check_value(name, rules, choice);
  if (rules.fallback) check_value(name, rules, *rules.fallback);
}

void check_hidden_from_ps(const Template& command, const std::string& name, const Variable& rules) {
  if (!is_secret(rules) || rules.show_in_ps.value_or(false) || !command.is_argument(name)) return;
  throw Error(cat(name, " is secret, and as a program's argument any user could read it in ps. Write `NAME={{", name,
                  "}} program` or `printf %s {{", name,
                  "}} | program`. If the program takes it in no other way, set show_in_ps in the variable's rules."));
}

void tidy_tool_name(Button& button, const std::vector<std::string>& variables) {
  std::string& name = button.tool_name;
  name = lower_case(trim(name));
  if (name.empty()) return;
  // With the prefix, a button can never take the place of another plugin's tool.
  if (!name.starts_with(kToolPrefix)) name.insert(0, kToolPrefix);
  if (name.size() > kMaxToolName || !only(name, kNameLetters)) {
    throw Error(cat("tool_name has letters, digits and '_', at most ", kMaxToolName - kToolPrefix.size(), "."));
  }
  for (const std::string& variable : variables) {
    if (is_among(variable, "machine confirmed"))
      throw Error(cat("A published button cannot have a variable called ", variable, ". Rename it."));
  }
}

}  // namespace

void normalize(Button& button) {
  tidy_identity(button.id, button.name, button.run_as_user);
  if (trim(button.command).empty()) throw Error("command is empty. Say what to run.");
  check_text("command", button.command, kMaxCommandBytes);
  check_text("tooltip", button.tooltip, kMaxTextBytes);
  for (const auto& [field, label] : {std::pair("category", &button.category),
                                     {"icon_name", &button.icon_name},
                                     {"color", &button.color},
                                     {"text_color", &button.text_color},
                                     {"profile_id", &button.profile_id},
                                     {"source_pack", &button.source_pack},
                                     {"pack_button_id", &button.pack_button_id}}) {
    tidy_label(field, *label);
  }
  tidy_choice("execution_mode", button.execution_mode, "silent output terminal");
  tidy_choice("os", button.os, "linux macos windows");
  if (button.timeout < 0 || button.timeout > kMaxNumber)
    throw Error(cat("timeout is 0, for none, to ", kMaxNumber, " seconds."));
  if (button.position < Button::kAtTheEnd || button.position > kMaxNumber)
    throw Error(cat("position is 0 to ", kMaxNumber, "."));

  if (button.machine_ids.size() > kMaxTargets) throw Error(cat("A button has ", kMaxTargets, " machines at most."));
  for (std::string& id : button.machine_ids) tidy_label("A machine's id", id);
  std::erase_if(button.machine_ids,
                [seen = std::set<std::string>()](const std::string& id) mutable { return !seen.insert(id).second; });

  const Template command = template_of(button);
  const std::vector<std::string> variables = command.variables();
  if (std::max(variables.size(), button.variables.size()) > kMaxVariables)
    throw Error(cat("A button has ", kMaxVariables, " variables at most."));
  for (const auto& [name, rules] : button.variables) {
    check_rules(button, name);
    check_hidden_from_ps(command, name, rules);
  }
  tidy_tool_name(button, variables);
}

void normalize(Profile& profile) {
  tidy_identity(profile.id, profile.name, profile.run_as_user);
  profile.working_dir = std::string(trim(profile.working_dir));
  check_text("working_dir", profile.working_dir, kMaxTextBytes);
  check_text("description", profile.description, kMaxTextBytes);
}

void check_saved_values(const std::string& variable, const std::vector<std::string>& values) {
  check_variable_name(variable);
  if (variable == "next_cursor") throw Error("Lists use the name next_cursor. Choose another.");
  if (values.size() > kMaxSavedValues) throw Error(cat("A variable has ", kMaxSavedValues, " saved values at most."));
  check_text(cat("The list of values for ", variable), join(values, " "), kMaxCommandBytes);
}

std::string mode_of(const Button& button) {
  if (!button.execution_mode.empty()) return button.execution_mode;
  return button.show_output ? "output" : "silent";
}

Template template_of(const Button& button, Shell shell) {
  std::set<std::string> declared;
  for (const auto& [name, rules] : button.variables) declared.insert(name);
  return {button.command, shell, declared};
}

Template template_of(const Button& button) {
  return template_of(button, button.os == "windows" ? Shell::powershell : Shell::posix);
}

Variable rules_for(const Button& button, const std::string& variable) {
  const auto declared = button.variables.find(variable);
  Variable rules = declared != button.variables.end() ? declared->second : Variable();
  if (!rules.type) rules.type = is_among(variable, "port pid lines") ? "number" : "text";
  return rules;
}

bool is_secret(const Variable& rules) { return rules.secret.value_or(false) || rules.from_secret; }

bool is_disallowed_blank(const Variable& rules, const std::string& value) {
  if (!trim(value).empty() || (rules.fallback && trim(*rules.fallback).empty())) return false;
  return !rules.choices || !std::ranges::contains(*rules.choices, value);
}

void check_value(const std::string& variable, const Variable& rules, const std::string& value) {
  check_text(cat("The value of ", variable), value, kMaxValueBytes);
  if (rules.choices && std::ranges::find(*rules.choices, value) == rules.choices->end()) {
    throw Error(cat(variable, " must be one of: ", join(*rules.choices, ", "), "."));
  }
  const std::string_view digits = std::string_view(value).substr(value.starts_with('-') ? 1 : 0);
  if (rules.type == "number" && (digits.empty() || !only(digits, "0123456789"))) {
    throw Error(cat(variable, " must be a whole number."));
  }
  if (rules.pattern && !RE2::FullMatch(value, RE2(*rules.pattern, RE2::Quiet))) {
    throw Error(cat(variable, " must match the pattern ", *rules.pattern, "."));
  }
  if (value.starts_with('-') && !rules.allow_dash.value_or(false) && !rules.choices && value != rules.fallback) {
    throw Error(cat("The value of ", variable, " starts with a dash, so a program could take it for an option. Give ",
                    "another, or set allow_dash in the button's rules for this variable."));
  }
}

bool is_free_shell(const Button& button, const Template& command) {
  return std::ranges::any_of(command.variables(), [&](const std::string& variable) {
    const Variable rules = rules_for(button, variable);
    return command.is_code(variable) && rules.type != "number" && !rules.choices && !rules.from_secret;
  });
}

std::string behaviour_of(const Button& button) {
  return digest(json_array({button.command, button.run_as_user, button.has_sudo_password, button.confirm_before_run,
                            mode_of(button), button.timeout, button.os, to_json(button.variables), button.profile_id,
                            button.machine_ids, button.tool_name})
                    .str());
}

}  // namespace toolhost::buttons
