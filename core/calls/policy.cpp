#include "core/calls/policy.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <tuple>

namespace toolhost {
namespace {

bool can_bear(const Caller& caller, const Declaration& declared, const Stakes& stakes) {
  if (stakes.role > std::max(caller.access.role.value_or(Role::viewer), declared.role)) return false;
  const bool has_recommended = !caller.access.role && !caller.access.tools;
  return !has_recommended || stakes.effect != Effect::destructive;
}

bool turns_read_into_change(const Declaration& declared, const Preview& preview) {
  return declared.effect == Effect::read && preview.effect > Effect::read;
}

bool needs_approval(ApprovalPolicy policy, std::optional<Rule> rule, const Stakes& stakes) {
  if (stakes.needs_person) return true;
  if (rule) return rule == Rule::ask;
  if (stakes.already_approved) return false;
  if (policy == ApprovalPolicy::always) return stakes.effect != Effect::read;
  return policy == ApprovalPolicy::destructive && stakes.effect == Effect::destructive;
}

}  // namespace

bool is_pattern(std::string_view name) { return name.find_first_of("*?[") != std::string_view::npos; }

bool matches(std::string_view pattern, const std::string& tool) {
  return fnmatch(std::string(trim(pattern)).c_str(), tool.c_str(), FNM_CASEFOLD) == 0;
}

std::optional<Rule> rule_for(const std::map<std::string, Rule>& rules, const std::string& tool) {
  std::optional<std::tuple<bool, size_t, Rule>> best;
  for (const auto& [pattern, rule] : rules) {
    if (matches(pattern, tool))
      best = std::max(best, std::optional(std::tuple(!is_pattern(pattern), trim(pattern).size(), rule)));
  }
  return best ? std::optional(std::get<Rule>(*best)) : std::nullopt;
}

std::string list_ask_rules(const std::map<std::string, Rule>& rules, const std::string& tool) {
  std::vector<std::string> patterns;
  for (const auto& [pattern, rule] : rules) {
    if (rule == Rule::ask && matches(pattern, tool)) patterns.push_back(pattern);
  }
  return join(patterns, "\n");
}

bool is_recommended(const Declaration& declared) {
  if (declared.effect == Effect::read && declared.role == Role::viewer) return true;
  return declared.recommended && declared.effect != Effect::destructive && declared.role != Role::admin;
}

bool has_access(const Caller& caller, const Entry& entry) {
  if (const std::string& only = entry.declared().only_for; !only.empty() && !matches(only, caller.id)) return false;
  const Access& access = caller.access;
  const auto withholds = [&](const std::string& pattern) { return matches(pattern, entry.offer->name); };
  if (!entry.enabled || std::ranges::any_of(caller.without, withholds)) return false;
  if (access.role) return entry.declared().role <= *access.role;
  if (!access.tools) return is_recommended(entry.declared());
  return entry.declared().kind == Kind::tool &&
         std::ranges::find(*access.tools, entry.offer->name) != access.tools->end();
}

bool is_paused_for(const PolicyConfig& policy, const Caller& caller) { return policy.paused && !caller.is_owner(); }

bool is_visible(const PolicyConfig& policy, const Caller& caller, const Entry& entry) {
  return !is_paused_for(policy, caller) && has_access(caller, entry) && entry.rule != Rule::deny;
}

Stakes::Stakes(const Declaration& declared, const Preview& preview)
    : effect(std::max(declared.effect, preview.effect.value_or(Effect::read))),
      role(std::max(declared.role,
                    preview.role.value_or(turns_read_into_change(declared, preview) ? Role::operator_ : Role::viewer))),
      needs_person(preview.needs_person),
      already_approved(preview.already_approved) {}

Verdict judge(const PolicyConfig& policy, const Caller& caller, const Entry& entry, const Preview& preview) {
  if (is_paused_for(policy, caller)) return Verdict::paused;
  if (!entry.declared().own_work && !has_access(caller, entry)) return Verdict::no_access;
  if (entry.rule == Rule::deny) return Verdict::denied;
  const Stakes stakes(entry.declared(), preview);
  if (!can_bear(caller, entry.declared(), stakes)) return Verdict::too_grave;
  return !caller.is_owner() && needs_approval(policy.approval, entry.rule, stakes) ? Verdict::ask : Verdict::run;
}

}  // namespace toolhost
