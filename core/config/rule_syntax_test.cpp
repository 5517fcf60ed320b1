#include "core/config/rule_syntax.hpp"

#include <gtest/gtest.h>

#include <random>

#include "core/calls/policy.hpp"

namespace toolhost {
namespace {

TEST(RuleSyntax, NeverRejectsAPatternThatMatchesAToolName) {
  constexpr std::string_view kCharacters = "aAb_-**??[[]]!^\\, (.:|";
  std::mt19937 random(16);
  int match_count = 0;
  int rejection_count = 0;
  for (int round = 0; round < 20000; ++round) {
    std::string pattern(1 + (random() % 6), ' ');
    for (char& character : pattern) character = kCharacters[random() % kCharacters.size()];
    const bool is_rejected = describe_rule_syntax_error(pattern).has_value();
    rejection_count += is_rejected ? 1 : 0;
    for (const char* tool_name : {"a", "b", "ab", "a_b", "a-b"}) {
      if (!matches(pattern, tool_name)) continue;
      ++match_count;
      ASSERT_FALSE(is_rejected) << pattern << " matches " << tool_name;
    }
  }
  EXPECT_GT(match_count, 1000);
  EXPECT_GT(rejection_count, 1000);
}

}  // namespace
}  // namespace toolhost
