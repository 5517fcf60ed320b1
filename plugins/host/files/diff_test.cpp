#include "files/diff.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <toolhost/numbers.hpp>
#include <toolhost/strings.hpp>
#include <toolhost/text.hpp>

namespace toolhost::host {
namespace {

using Lines = std::vector<std::string>;

std::string join_lines(const Lines& lines) { return lines.empty() ? "" : join(lines, "\n") + '\n'; }

Lines make_random_lines(std::mt19937& random, size_t count, size_t distinct_count) {
  Lines lines(count);
  for (std::string& line : lines) line = cat(random() % distinct_count);
  return lines;
}

/// Applies the diff to `before`, checks that this gives `after`, and returns how many lines it adds or removes.
size_t verify_diff(const Lines& before, const Lines& after) {
  const std::string diff = make_unified_diff({join_lines(before)}, {join_lines(after)});
  Lines patched;
  size_t index = 0;
  size_t edit_count = 0;
  for (const std::string_view line : pieces(diff, '\n')) {
    if (line == "--- before" || line == "+++ after") continue;
    if (line.starts_with("@@ -")) {
      const auto first_line = static_cast<size_t>(leading_number(line.substr(4)));
      while (index + 1 < first_line) patched.push_back(before.at(index++));
      continue;
    }
    if (line[0] != '+') {
      EXPECT_EQ(before.at(index++), line.substr(1));
    }
    if (line[0] != '-') patched.emplace_back(line.substr(1));
    if (line[0] != ' ') ++edit_count;
  }
  patched.insert(patched.end(), before.begin() + static_cast<ptrdiff_t>(index), before.end());
  EXPECT_TRUE(patched == after);
  return edit_count;
}

size_t get_edit_distance(const Lines& before, const Lines& after) {
  std::vector<std::vector<size_t>> common(before.size() + 1, std::vector<size_t>(after.size() + 1));
  for (size_t x = 0; x < before.size(); ++x) {
    for (size_t y = 0; y < after.size(); ++y)
      common[x + 1][y + 1] = before[x] == after[y] ? common[x][y] + 1 : std::max(common[x][y + 1], common[x + 1][y]);
  }
  return before.size() + after.size() - (2 * common.back().back());
}

TEST(Diff, HasTheUnifiedFormat) {
  EXPECT_EQ(make_unified_diff({"same\n"}, {"same\n"}), "");
  EXPECT_EQ(make_unified_diff({""}, {"a\n"}), "--- before\n+++ after\n@@ -0,0 +1 @@\n+a\n");
  EXPECT_EQ(make_unified_diff({"a\n1\n2\n3\n4\n5\n6\n7\nb\n"}, {"A\n1\n2\n3\n4\n5\n6\n7\nb"}),
            "--- before\n+++ after\n@@ -1,4 +1,4 @@\n-a\n+A\n 1\n 2\n 3\n"
            "@@ -6,4 +6,4 @@\n 5\n 6\n 7\n-b\n+b\n\\ No newline at end of file\n");
}

TEST(Diff, MasksEachLineOfASecretAndShowsThatItChanged) {
  const std::vector<ByteRange> secrets{{2, 9}};
  EXPECT_EQ(make_unified_diff({"k=one\ntwo;\n", secrets}, {"k=one\nsix;\n", secrets}),
            "--- before\n+++ after\n@@ -1,2 +1,2 @@\n k=[masked]\n-[masked];\n+[masked];\n");
}

TEST(Diff, IsCorrectAndShortestForSmallTexts) {
  std::mt19937 random(16);
  for (int round = 0; round < 1000; ++round) {
    const size_t distinct_count = 1 + (random() % 12);
    const Lines before = make_random_lines(random, random() % 30, distinct_count);
    Lines after = round % 2 == 0 ? before : make_random_lines(random, random() % 30, distinct_count);
    if (!after.empty()) after[random() % after.size()] = cat(random() % (distinct_count + 1));
    ASSERT_EQ(verify_diff(before, after), get_edit_distance(before, after)) << round;
  }
}

TEST(Diff, IsCorrectWhenTheSearchIsBounded) {
  std::mt19937 random(16);
  EXPECT_GT(verify_diff(make_random_lines(random, 20000, 8), make_random_lines(random, 9000, 8)), 11000);
}

}  // namespace
}  // namespace toolhost::host
