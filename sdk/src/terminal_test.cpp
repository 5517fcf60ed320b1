#include <gtest/gtest.h>

#include <random>
#include <toolhost/terminal.hpp>
#include <toolhost/text.hpp>

namespace toolhost {
namespace {

TEST(CleanText, RemovesEveryKindOfTerminalCode) {
  EXPECT_EQ(clean_text("\x1b[1;31mred\x1b[0m\x1b(B\tok\r\n"), "red\tok\n");
  EXPECT_EQ(clean_text("\x1b]0;title\aone \x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\\a"), "one link");
  EXPECT_EQ(clean_text("\x1b[?25l\x1b[?2004h\x1b=\x1bP+q544e\x1b\\>>> "), ">>> ");
  EXPECT_EQ(clean_text("cut\x1b[3"), "cut");
}

TEST(CleanText, LeavesTheLastDrawingOfALine) {
  EXPECT_EQ(clean_text("Fetching 10%\rFetching 99%\r\x1b[32mDone\n"), "Done\n");
  EXPECT_EQ(clean_text("a 1%\nb 1%\n\x1b[2A\x1b[2Ka 100%\n\x1b[2Kb 100%\n"), "a 100%\nb 100%\n");
  EXPECT_EQ(clean_text("wait |\b/\b-\b\x1b[Kok"), "wait ok");
  EXPECT_EQ(clean_text(">>> é1\r\x1b[5C2\r\r\n"), ">>> é2\n");
  EXPECT_EQ(clean_text("> \x1b[1G\x1b[0J> x"), "> x");
}

TEST(CleanText, KeepsWhatAClearedScreenHeld) { EXPECT_EQ(clean_text("error\x1b[2J\x1b[Hagain"), "error\nagain"); }

TEST(CleanText, MarksBinaryBytesAndKeepsTheTextAroundThem) {
  EXPECT_EQ(clean_text(cat("a", '\0', "caf\xe9 ok")), "a\uFFFDcaf\uFFFD ok");
  EXPECT_EQ(clean_text("\x1b]never ended\nnext"), "\nnext");
}

TEST(CleanText, GivesBoundedPlainTextForAnyBytes) {
  constexpr std::array<std::string_view, 18> kPieces{"\x1b", "[", "]", "9999", "A",  "B",  "C",    "G", "K",
                                                     "J",    "H", "m", "\r",   "\n", "\b", "\xc3", "é", "\a"};
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    std::string bytes;
    for (size_t count = random() % 40; count > 0; --count) bytes += kPieces[random() % kPieces.size()];
    const std::string text = clean_text(bytes);
    ASSERT_TRUE(is_utf8(text));
    ASSERT_EQ(text.find_first_of("\x1b\r\b\a"), std::string::npos);
    ASSERT_LE(text.size(), bytes.size() * 50);
    ASSERT_EQ(clean_text(text), text);
  }
}

TEST(WithoutUnfinishedEnd, HoldsBackHalfACharacterOrCode) {
  EXPECT_EQ(without_unfinished_end("a\xe2\x82"), "a");
  EXPECT_EQ(without_unfinished_end("a\x1b[3"), "a");
  EXPECT_EQ(without_unfinished_end("a\x1b]0;tit"), "a");
  EXPECT_EQ(without_unfinished_end("a\x1b[3m€"), "a\x1b[3m€");
}

}  // namespace
}  // namespace toolhost
