// What makes a button or a profile well formed, whichever way it comes in.
#pragma once

#include <set>
#include <toolhost/services/buttons.hpp>

#include "shell/template.hpp"

namespace toolhost::buttons {

/// Of a position, and of a time-out in seconds.
inline constexpr int64_t kMaxNumber = 100'000'000;

/// These tidy letter case and stray spaces, and throw Error for what is wrong.
void normalize(Button& button);
void normalize(Profile& profile);
void check_saved_values(const std::string& variable, const std::vector<std::string>& values);

/// "silent", "output" or "terminal".
std::string mode_of(const Button& button);
Template template_of(const Button& button, Shell shell);
/// For the shell that its own `os` implies.
Template template_of(const Button& button);

/// The button's rules for the variable, with the type filled in.
Variable rules_for(const Button& button, const std::string& variable);
bool is_secret(const Variable& rules);
/// Whether `value` is empty or whitespace, and the rules allow that neither by a blank default nor as a choice.
bool is_disallowed_blank(const Variable& rules, const std::string& value);
/// Throws Error, which never shows the value, if it breaks the rules.
void check_value(const std::string& variable, const Variable& rules, const std::string& value);

/// Whether a caller's own text can become a program or a script.
bool is_free_shell(const Button& button, const Template& command);

/// A digest of those of its own fields that affect a run.
std::string behaviour_of(const Button& button);

}  // namespace toolhost::buttons
