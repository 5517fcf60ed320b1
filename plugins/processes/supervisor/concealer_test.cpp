#include "supervisor/concealer.hpp"

#include <gtest/gtest.h>

#include <random>

namespace toolhost::processes {
namespace {

std::string conceal(const std::vector<std::string>& secrets, std::string_view text, size_t piece) {
  Concealer concealer(secrets);
  std::string shown;
  for (size_t at = 0; at < text.size(); at += piece) shown += concealer.add(text.substr(at, piece));
  return shown + concealer.finish();
}

TEST(Concealer, MasksTheWordsThatHoldASecret) {
  EXPECT_EQ(conceal({"b c", ""}, "a ab cd \"b c\" b", 100), "a ******** \"********\" b");
  EXPECT_EQ(conceal({"a b", "b c"}, "a b c d", 100), "******** d");
}

TEST(Concealer, GivesTheSameHoweverTheStreamIsSplit) {
  std::seed_seq seed{6};
  std::mt19937 random(seed);
  const auto some_text = [&](size_t size) {
    std::string text;
    while (text.size() < size) text += std::string_view("ab \n").at(random() % 4);
    return text;
  };
  for (int round = 0; round < 500; ++round) {
    const std::vector secrets{some_text(1 + (random() % 5)), some_text(4)};
    const std::string text = some_text(80);
    const std::string whole = conceal(secrets, text, text.size());
    ASSERT_EQ(conceal(secrets, text, 1 + (random() % 7)), whole);
    for (const std::string& secret : secrets) ASSERT_EQ(whole.find(secret), std::string::npos);
  }
}

TEST(Concealer, HoldsLittleOfAnEndlessWord) {
  Concealer concealer({"sesame"});
  const std::string word(100000, 'x');
  EXPECT_EQ(concealer.add(word + "ses"), word);
  EXPECT_EQ(concealer.add("ame "), "******** ");
}

}  // namespace
}  // namespace toolhost::processes
