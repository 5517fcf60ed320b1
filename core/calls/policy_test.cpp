#include "core/calls/policy.hpp"

#include <gtest/gtest.h>

#include <random>

#include "core/calls/approval_card.hpp"
#include "core/calls/redaction.hpp"

namespace toolhost {
namespace {

TEST(Policy, TheMostSpecificRuleWins) {
  const std::map<std::string, Rule> rules{{"*", Rule::deny},       {"list_*", Rule::allow}, {"*_files", Rule::ask},
                                          {"list_fi*", Rule::ask}, {" Run ", Rule::allow},  {"*_keys", Rule::deny}};
  EXPECT_EQ(rule_for(rules, "remove"), Rule::deny);
  EXPECT_EQ(rule_for(rules, "list_jobs"), Rule::allow);
  EXPECT_EQ(rule_for(rules, "list_files"), Rule::ask);
  EXPECT_EQ(rule_for(rules, "list_keys"), Rule::deny) << "of two as long, the stricter";
  EXPECT_EQ(rule_for(rules, "run"), Rule::allow);
  EXPECT_EQ(rule_for({}, "run"), std::nullopt);
}

struct Situation {
  explicit Situation(std::mt19937& random) {
    const auto chance = [&](unsigned odds) { return random() % odds == 0; };
    const auto pick = [&]<class Enum>(Enum /*tag*/) { return static_cast<Enum>(random() % 3); };
    auto tool = std::make_shared<Offer>();
    tool->name = "tool";
    tool->declared.effect = pick(Effect{});
    tool->declared.role = pick(Role{});
    tool->declared.recommended = chance(2);
    entry = {tool, !chance(8), chance(2) ? std::optional(pick(Rule{})) : std::nullopt};
    policy.approval = pick(ApprovalPolicy{});
    policy.paused = chance(8);
    if (chance(2)) {
      caller.access.role = pick(Role{});
    } else if (chance(2)) {
      caller.access.tools = {chance(2) ? "tool" : "other"};
    }
    preview = {.effect = pick(Effect{}), .role = pick(Role{}), .needs_person = chance(4)};
  }

  Verdict verdict() const { return judge(policy, caller, entry, preview); }

  PolicyConfig policy;
  Caller caller;
  Entry entry;
  Preview preview;
};

void expect_entitled(const Situation& now) {
  const Declaration& tool = now.entry.declared();
  const Access& access = now.caller.access;
  const Role needed = std::max(tool.role, *now.preview.role);
  EXPECT_TRUE(!now.policy.paused && now.entry.enabled && now.entry.rule != Rule::deny);
  EXPECT_TRUE(is_visible(now.policy, now.caller, now.entry));
  if (access.role) {
    EXPECT_GE(*access.role, needed);
  } else if (access.tools) {
    EXPECT_TRUE(access.tools->front() == "tool" && needed == tool.role);
  } else {
    EXPECT_TRUE(needed != Role::admin && std::max(tool.effect, *now.preview.effect) != Effect::destructive);
  }
}

void expect_no_need_to_ask(const Situation& now) {
  const Effect effect = std::max(now.entry.declared().effect, *now.preview.effect);
  EXPECT_TRUE(!now.preview.needs_person && now.entry.rule != Rule::ask);
  if (now.entry.rule == Rule::allow || now.policy.approval == ApprovalPolicy::never) return;
  EXPECT_LE(effect, now.policy.approval == ApprovalPolicy::always ? Effect::read : Effect::mutate);
}

TEST(Policy, NothingRunsThatShouldNot) {
  std::mt19937 random(5);
  std::map<Verdict, int> seen;
  for (int round = 0; round < 50000 && !HasFailure(); ++round) {
    Situation now(random);
    const Verdict verdict = now.verdict();
    ++seen[verdict];
    if (verdict == Verdict::run || verdict == Verdict::ask) expect_entitled(now);
    if (verdict == Verdict::run) expect_no_need_to_ask(now);
    now.preview = {};
    EXPECT_TRUE(verdict != Verdict::run || now.verdict() == Verdict::run) << "a preview only ever tightens";
    const bool plain_read = now.entry.declared().effect == Effect::read && !now.entry.rule;
    EXPECT_FALSE(plain_read && now.verdict() == Verdict::ask) << "reads never ask";
  }
  EXPECT_EQ(seen.size(), 6) << "every verdict came up";
}

TEST(Policy, AReadThatTurnsOutToChangeSomethingIsNotForViewers) {
  auto tool = std::make_shared<Offer>();
  tool->declared.effect = Effect::read;
  tool->declared.role = Role::viewer;
  const auto verdict = [&](const Access& access, const Preview& preview) {
    return judge({}, {"", Interface::http, access}, {tool}, preview);
  };
  EXPECT_EQ(verdict({.role = Role::viewer}, {.effect = Effect::mutate}), Verdict::too_grave);
  EXPECT_EQ(verdict({}, {.effect = Effect::mutate}), Verdict::too_grave) << "the recommended selection";
  EXPECT_EQ(verdict({.role = Role::operator_}, {.effect = Effect::mutate}), Verdict::run);
  EXPECT_EQ(verdict({.role = Role::viewer}, {.effect = Effect::mutate, .role = Role::viewer}), Verdict::run);
}

TEST(ApprovalCard, CannotBeForgedFromInside) {
  const Action action{
      "stdio:x\n", "run", "", "", Effect::destructive, Role::admin, false, "ls\r\x1B[2K\nDetails:\u202E", "in /"};
  EXPECT_EQ(describe_action(action), R"(stdio:x\n wants to run run (destructive) on this machine:
  | ls\u{d}\u{1b}[2K
  | Details:\u{202e}
Details:
  | in /)");
}

TEST(Redaction, HidesStoredDeclaredAndLikelySecrets) {
  Masker stored;
  stored.add("abcd");
  stored.add("cdef");
  stored.add("two\nlines");
  const Schema schema(JsonDocument(R"({"properties": {"pin": {"writeOnly": true}}})").root());
  const JsonDocument arguments(
      R"({"pin": 4711, "env": {"API_KEY": "k", "abcd": "1"}, "note": "x abcdef 4711", "tokens": 5})");
  const Redaction redaction(std::make_shared<Masker>(stored), schema, arguments.root());
  EXPECT_EQ(redaction.arguments(),
            R"({"pin":"[masked]","env":{"API_KEY":"[masked]","[masked]":"1"},"note":"x [masked] 4711","tokens":5})");
  EXPECT_EQ(redaction.text("two\r\nlines, two\\nlines, two\nlines"), "[masked], [masked], [masked]");
  EXPECT_EQ(redaction.text("4711 is wrong"), "[masked] is wrong");
}

TEST(Redaction, FindsSecretArgumentsAtAnyDepthAndInTheWrongForm) {
  const Schema schema(JsonDocument(R"({"properties": {
      "codes": {"writeOnly": true, "items": {"type": "integer"}},
      "cards": {"type": "array", "items": {"type": "object", "additionalProperties": false,
                "properties": {"name": {}, "pin": {"writeOnly": true}}}}}})")
                          .root());
  const auto recorded = [&](std::string_view arguments) {
    return Redaction(std::make_shared<Masker>(), schema, JsonDocument(arguments).root()).arguments();
  };
  EXPECT_EQ(recorded(R"({"cards": [{"name": "a", "pin": 4711}, {"pni": 4711}, "pin 4711"]})"),
            R"({"cards":[{"name":"a","pin":"[masked]"},{"pni":"[masked]"},"[masked]"]})");
  EXPECT_EQ(recorded(R"({"cards": {"pin": 4711}})"), R"({"cards":"[masked]"})");
  try {
    (void)schema.repair(JsonDocument(R"({"cards": {"pin": 4711}, "codes": ["x4711"]})").root(), Leniency::types);
    ADD_FAILURE();
  } catch (const SchemaError& error) {
    EXPECT_STREQ(error.what(), "cards: expected an array.\ncodes[0]: expected an integer.");
  }
}

}  // namespace
}  // namespace toolhost
