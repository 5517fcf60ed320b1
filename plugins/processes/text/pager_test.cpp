#include "text/pager.hpp"

#include <random>
#include <toolhost/terminal.hpp>

#include "fixture_test.hpp"

namespace toolhost::processes {
namespace {

const std::string kSecret = "QQQQQQQQ\nZZZZZZZZ";

const Mask mask = [](std::string_view bytes, bool /*unfinished*/) {
  std::string text(bytes);
  for (size_t at = 0; (at = text.find(kSecret, at)) != std::string::npos;) text.replace(at, kSecret.size(), "***");
  return text;
};

class Pager : public InFolder {
 protected:
  LogWriter writer(uint64_t cap = 1U << 24U) const {
    std::filesystem::create_directory(folder + "/job");
    return {folder + "/job", "stdout", cap, UINT64_MAX};
  }
  LogReader log() const { return {folder + "/job", "stdout"}; }

  std::string random_output(size_t pieces, const std::vector<std::string>& choices) {
    std::string bytes;
    for (; pieces > 0; --pieces) bytes += choices[random() % choices.size()];
    return bytes;
  }

  std::mt19937 random{7};
};

TEST_F(Pager, GivesNothingTwiceAndSkipsNothingWhereverWritesAndPagesEnd) {
  const std::string bytes =
      random_output(3000, {"word ", "é€😀", "\n", "\r\n", "\x1b[31m", "\x1b]0;title\a", "\"", std::string(300, 'x')});
  LogWriter out = writer();
  std::string seen;
  uint64_t cursor = 0;
  for (size_t written = 0; cursor < bytes.size();) {
    const std::string part = bytes.substr(written, random() % 900);
    out.write(part);
    written += part.size();
    const PageLimits limits{1 + random() % 5, 100 + random() % 900};
    const StreamPage page = first_lines({log(), mask, true}, cursor, limits);
    ASSERT_LE(json_size(page.text), limits.room);
    ASSERT_TRUE(page.next > cursor || written < bytes.size());
    seen += page.text;
    cursor = page.next;
  }
  EXPECT_EQ(seen, clean_text(bytes));
}

TEST_F(Pager, ShowsNoPartOfASecretWhereverAPageOrACutFalls) {
  const std::string bytes = random_output(600, {"some text ", "\n", kSecret, "QQQQ\x1b[1mQQQQ\r\nZZZZZZZZ"});
  writer().write(bytes);
  for (int round = 0; round < 100; ++round) {
    const PageLimits limits{1 + random() % 3, 20 + random() % 100};
    const uint64_t from = without_unfinished_end(bytes.substr(0, random() % bytes.size())).size();
    ASSERT_EQ(first_lines({log(), mask}, from, limits).text.find_first_of("QZ"), std::string::npos);
    ASSERT_EQ(last_lines({log(), mask}, from, limits).text.find_first_of("QZ"), std::string::npos);
  }
  for (size_t shift = 0; shift < 40; shift += 3) {
    // Codes that clean away to nothing bring the edges of the capture into view.
    std::string filler = std::string(shift, '.');
    while (filler.size() < 20000) filler += kSecret + "\x1b[0m\x1b[0m\x1b[0m\x1b[0m";
    const Captured stream{1000000, filler.substr(0, 19000), filler.substr(shift + 1)};
    const Fitted fitted = fit({stream, Captured{}}, {.output = 26000}, mask);
    ASSERT_THAT(fitted.texts[0], ::testing::HasSubstr("***"));
    ASSERT_EQ(fitted.texts[0].find_first_of("QZ"), std::string::npos);
  }
}

TEST_F(Pager, FindsTheLastLinesAndMatchesAcrossBlocksAndFiles) {
  LogWriter out = writer();
  std::string bytes;
  for (int line = 1; line <= 250000; ++line) bytes += cat("line ", line, '\n');
  out.write(bytes);
  EXPECT_EQ(last_lines({log(), mask}, 0, {2, 1000}).text, "line 249999\nline 250000\n");
  const Pattern pattern("pattern", "^line 1234.?$");
  EXPECT_EQ(last_lines({log(), mask}, 0, {2, 1000, &pattern}).text, "line 12348\nline 12349\n");
  EXPECT_EQ(first_lines({log(), mask}, 0, {2, 1000, &pattern}).text, "line 1234\nline 12340\n");
  const StreamPage tight = last_lines({log(), mask}, 0, {1000, 30});
  EXPECT_EQ(tight.text, "line 249999\nline 250000\n");
  EXPECT_TRUE(tight.cut);
}

TEST_F(Pager, MatchesALineThatArrivesInTwoParts) {
  const Pattern pattern("pattern", "ready now");
  LogWriter out = writer();
  out.write("other\nready ");
  const StreamPage first = first_lines({log(), mask, true}, 0, {9, 1000, &pattern});
  EXPECT_EQ(first.text, "");
  out.write("now");
  EXPECT_EQ(first_lines({log(), mask, true}, first.next, {9, 1000, &pattern}).text, "ready now\n");
}

TEST_F(Pager, GivesOneLineForAProgressBarOfAnyLength) {
  std::string bytes = "start\n";
  for (int step = 0; step <= 20000; ++step) bytes += cat("\r\x1b[1m██ step ", step);
  writer().write(bytes + "\nend\n");
  EXPECT_EQ(first_lines({log(), mask}, 0, {9, 1000}).text, "start\n██ step 20000\nend\n");
  EXPECT_EQ(last_lines({log(), mask}, 0, {9, 1000}).text, "start\n██ step 20000\nend\n");
}

/// Lines of seven bytes, so that a line's number gives its offset.
class RotatedPager : public Pager {
 protected:
  static constexpr uint64_t kFirstNumber = 100000, kLineCount = 200000, kLineBytes = 7;

  RotatedPager() {
    std::string bytes;
    for (uint64_t index = 0; index < kLineCount; ++index) bytes += cat(kFirstNumber + index, '\n');
    writer(1U << 19U).write(bytes);
  }

  void delete_file(size_t index) const {
    std::vector<uint64_t> starts;
    for (const std::string& name : names_in(folder + "/job")) starts.push_back(std::stoull(name.substr(7)));
    std::ranges::sort(starts);
    std::filesystem::remove(cat(folder, "/job/stdout.", starts.at(index)));
  }

  /// Checks that each line follows the previous one, or a marker with the exact size of the gap. Returns the end
  /// offset.
  static uint64_t check_lines(std::string_view text, uint64_t offset) {
    for (const std::string_view line : split(text, '\n')) {
      if (line.starts_with("[toolhost: ")) {
        offset += leading_number<uint64_t>(line.substr(line.find(' ') + 1));
        continue;
      }
      EXPECT_EQ(line, cat(kFirstNumber + offset / kLineBytes));
      if (HasFailure()) break;
      offset += kLineBytes;
    }
    return offset;
  }

  void check_all_pages() {
    uint64_t skipped_bytes = 0;
    StreamPage page{.cut = true};
    while (page.cut && !HasFailure()) {
      const uint64_t from = page.next;
      const PageLimits limits{1 + random() % 3000, 300 + random() % 20000};
      page = first_lines({log(), mask}, from, limits);
      EXPECT_LE(json_size(page.text), limits.room);
      EXPECT_EQ(check_lines(page.text, from), page.next);
      skipped_bytes += page.skipped;
    }
    EXPECT_EQ(page.next, kLineCount * kLineBytes);
    EXPECT_GT(skipped_bytes, 0);
    EXPECT_EQ(skipped_bytes, count_skipped_bytes(log()));

    const StreamPage tail = last_lines({log(), mask}, 0, {kLineCount, 1U << 24U});
    EXPECT_EQ(check_lines(tail.text, 0), kLineCount * kLineBytes);
    EXPECT_EQ(tail.skipped, skipped_bytes);
  }
};

TEST_F(RotatedPager, ReportsTheGapAfterTheHead) {
  check_all_pages();
  EXPECT_EQ(first_lines({log(), mask}, 0, {1, 1000}).text, "100000\n");
  EXPECT_EQ(last_lines({log(), mask}, 0, {1, 1000}).skipped, 0);
}

TEST_F(RotatedPager, ReportsSeveralGaps) {
  delete_file(6);
  ASSERT_EQ(log().split_at_gaps().size(), 3);
  check_all_pages();
}

// A supervisor of release 0.1.0 deletes a log's files from the first one on.
TEST_F(RotatedPager, ReportsAMissingHead) {
  while (log().split_at_gaps().size() > 1) delete_file(0);
  check_all_pages();
}

TEST_F(RotatedPager, SearchesBothSidesOfAGapAndReportsIt) {
  const Pattern both_ends("pattern", "^(100001|299998)$");
  const Pattern in_gap("pattern", "^150000$");
  const uint64_t gap_bytes = count_skipped_bytes(log());
  for (const auto read_lines : {first_lines, last_lines}) {
    EXPECT_EQ(read_lines({log(), mask}, 0, {9, 1000, &both_ends}).text,
              cat("100001\n[toolhost: ", gap_bytes, " bytes are missing here, as the log reached its size limit]\n",
                  "299998\n"));
    const StreamPage no_match = read_lines({log(), mask}, 0, {9, 1000, &in_gap});
    EXPECT_EQ(no_match.text, "");
    EXPECT_EQ(no_match.skipped, gap_bytes);
  }
}

TEST_F(Pager, ShowsNoPartOfASecretAtTheEdgesOfAGap) {
  std::string bytes;
  while (bytes.size() < 1U << 20U) bytes += kSecret + "\n";
  writer(1U << 19U).write(bytes);
  for (const auto read_lines : {first_lines, last_lines}) {
    const StreamPage page = read_lines({log(), mask}, 0, {1000000, 1U << 24U});
    EXPECT_GT(page.skipped, 0);
    EXPECT_EQ(page.text.find_first_of("QZ"), std::string::npos);
  }
}

}  // namespace
}  // namespace toolhost::processes
