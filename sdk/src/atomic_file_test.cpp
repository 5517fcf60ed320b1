#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <functional>
#include <toolhost/bytes.hpp>
#include <toolhost/roots.hpp>
#include <toolhost/scratch.hpp>

namespace {

/// Runs once, after the last check of a commit and before its rename.
std::function<void()> before_next_rename;

}  // namespace

// Takes the place of the C library's function in this test program.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int renameat2(int old_directory, const char* old_name, int new_directory, const char* new_name,
                         unsigned int flags) noexcept {
  if (before_next_rename) std::exchange(before_next_rename, nullptr)();
  return static_cast<int>(syscall(SYS_renameat2, old_directory, old_name, new_directory, new_name, flags));
}

namespace toolhost {
namespace {

class AtomicFileTest : public ::testing::Test {
 protected:
  AtomicFileTest() { write_atomically(place, "old\n"); }
  void TearDown() override {
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(directory.path()), {}), 1)
        << "A temporary file is left";
  }

  /// Replaces "old\n" by "new\n", and runs `interfere` just before the commit. Returns the conflict, if there is one.
  std::optional<WriteConflict::Cause> replace_content(const std::function<void()>& interfere = [] {}) const try {
    AtomicFile file(place, true);
    file.write("new\n");
    interfere();
    file.commit_if_unchanged("old\n");
    return {};
  } catch (const WriteConflict& conflict) {
    return conflict.cause;
  }
  void append_line() const { std::ofstream(place.path, std::ios::app) << "appended\n"; }
  void overwrite_in_place() const { std::ofstream(place.path) << "overwritten\n"; }
  void replace_by_rename() const { std::filesystem::rename(directory.write("other", "renamed\n"), place.path); }
  std::string read_content() const { return read_or_empty(place.path); }

  TemporaryFolder directory;
  Place place = Roots(Paths(), false).place(directory.path("file"));
};

using enum WriteConflict::Cause;

TEST_F(AtomicFileTest, ReplacesAnUnchangedFileThatIsOpenForReading) {
  const Fd reader = place.open(O_RDONLY);
  EXPECT_EQ(replace_content(), std::nullopt);
  EXPECT_EQ(read_content(), "new\n");
}

TEST_F(AtomicFileTest, RefusesOtherContentOfTheSameSize) {
  write_atomically(place, "odd\n");
  EXPECT_EQ(replace_content(), modified);
  EXPECT_EQ(read_content(), "odd\n");
}

TEST_F(AtomicFileTest, RefusesAfterAnAppend) {
  EXPECT_EQ(replace_content([&] { append_line(); }), modified);
  EXPECT_EQ(read_content(), "old\nappended\n");
}

TEST_F(AtomicFileTest, RefusesAfterAnotherReplacement) {
  EXPECT_EQ(replace_content([&] { replace_by_rename(); }), modified);
  EXPECT_EQ(read_content(), "renamed\n");
}

TEST_F(AtomicFileTest, RefusesWhileTheFileIsOpenForWriting) {
  const Fd writer = place.open(O_WRONLY | O_APPEND);
  EXPECT_EQ(replace_content(), open_for_writing);
  EXPECT_EQ(read_content(), "old\n");
}

TEST_F(AtomicFileTest, RefusesWhileTheFileIsLocked) {
  const Fd holder = place.open(O_RDONLY);
  ASSERT_EQ(flock(holder.get(), LOCK_EX), 0);
  EXPECT_EQ(replace_content(), locked);
}

TEST_F(AtomicFileTest, KeepsAnAppendAfterTheLastCheck) {
  before_next_rename = [&] { append_line(); };
  EXPECT_EQ(replace_content(), std::nullopt);
  EXPECT_EQ(read_content(), "new\nappended\n");
}

TEST_F(AtomicFileTest, RollsBackForAnOverwriteAfterTheLastCheck) {
  before_next_rename = [&] { overwrite_in_place(); };
  EXPECT_EQ(replace_content(), modified);
  EXPECT_EQ(read_content(), "overwritten\n");
}

TEST_F(AtomicFileTest, RollsBackForARenameAfterTheLastCheck) {
  before_next_rename = [&] { replace_by_rename(); };
  EXPECT_EQ(replace_content(), modified);
  EXPECT_EQ(read_content(), "renamed\n");
}

TEST_F(AtomicFileTest, RollsBackForAWriterThatOpensAfterTheLastCheck) {
  Fd writer;
  before_next_rename = [&] { writer = place.open(O_WRONLY | O_APPEND); };
  EXPECT_EQ(replace_content(), modified);
  ASSERT_TRUE(write_all(writer.get(), "later\n"));
  EXPECT_EQ(read_content(), "old\nlater\n");
}

}  // namespace
}  // namespace toolhost
