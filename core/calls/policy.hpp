// Every decision about who may do what. Nothing here has a side effect.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/calls/registry.hpp"
#include "core/store/caller.hpp"

namespace toolhost {

bool is_pattern(std::string_view name);
/// Whether a name or shell-style pattern from the config means `tool`, whatever its letter case and stray spaces.
bool matches(std::string_view pattern, const std::string& tool);

/// A tool's own name wins, then the longest pattern, then the strictest rule.
std::optional<Rule> rule_for(const std::map<std::string, Rule>& rules, const std::string& tool);

/// The patterns of the `ask` rules that match `tool`, one to a line.
std::string list_ask_rules(const std::map<std::string, Rule>& rules, const std::string& tool);

/// Whether a token made with no role and no list may use it.
bool is_recommended(const Declaration& declared);

/// Whether the caller's role or list covers it.
bool has_access(const Caller& caller, const Entry& entry);
bool is_paused_for(const PolicyConfig& policy, const Caller& caller);
/// Whether the caller is shown it.
bool is_visible(const PolicyConfig& policy, const Caller& caller, const Entry& entry);

/// What a call amounts to, once its preview has had its say.
struct Stakes {
  Stakes(const Declaration& declared, const Preview& preview);

  Effect effect;
  Role role;
  bool needs_person;
  bool already_approved;
};

enum class Verdict : uint8_t {
  run,
  ask,
  paused,     // The master switch is on.
  no_access,  // To this caller, there is no such tool.
  denied,     // By a rule in the config.
  too_grave,  // The preview raised the stakes past the caller's access.
};

Verdict judge(const PolicyConfig& policy, const Caller& caller, const Entry& entry, const Preview& preview);

}  // namespace toolhost
