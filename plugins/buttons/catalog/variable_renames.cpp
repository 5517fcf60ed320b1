#include "catalog/variable_renames.hpp"

#include <algorithm>

#include "catalog/rules.hpp"

namespace toolhost::buttons {
namespace {

/// The variables in the command of `button` that are not in the command of `other`.
std::vector<std::string> subtract_variables(const Button& button, const Button& other) {
  std::vector<std::string> names = template_of(button).variables();
  const std::vector<std::string> other_names = template_of(other).variables();
  std::erase_if(names, [&](const std::string& name) { return std::ranges::contains(other_names, name); });
  return names;
}

}  // namespace

void check_variable_renames(const Button& before, const Button& after) {
  const std::vector<std::string> added = subtract_variables(after, before);
  const std::vector<std::string> removed = subtract_variables(before, after);
  const auto was_secret = [&](const std::string& name) { return is_secret(rules_for(before, name)); };
  const auto is_now_secret = [&](const std::string& name) { return is_secret(rules_for(after, name)); };
  const bool loses_secret = std::ranges::count_if(removed, was_secret) > std::ranges::count_if(added, is_now_secret);

  for (const std::string& name : added) {
    const Variable rules = rules_for(after, name);
    if (loses_secret && !rules.secret && !rules.from_secret) {
      throw Error(cat("The command replaces the secret variable ", *std::ranges::find_if(removed, was_secret), " with ",
                      name, ", whose value would not be masked. In variables, set secret for ", name,
                      ": true, or false if it is not secret."));
    }
    if (after.variables.contains(name)) continue;
    for (const std::string& old_name : removed) {
      if (!after.variables.contains(old_name)) continue;
      throw Error(cat("The command replaces the variable ", old_name, " with ", name,
                      ", which has no rules. In variables, rename or remove the rules of ", old_name, '.'));
    }
  }
}

std::optional<std::string> describe_detached_secret(const Button& button) {
  for (const auto& [name, rules] : button.variables) {
    if (!is_secret(rules)) continue;
    const std::vector<std::string> used = template_of(button).variables();
    if (std::ranges::contains(used, name)) continue;
    for (const std::string& used_name : used) {
      if (button.variables.contains(used_name)) continue;
      return cat("The button has secret rules for ", name, ", which is not in its command, and no rules for ",
                 used_name, ", whose value would not be masked. In variables, rename or remove the rules of ", name,
                 '.');
    }
  }
  return std::nullopt;
}

}  // namespace toolhost::buttons
