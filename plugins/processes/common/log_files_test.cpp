#include "common/log_files.hpp"

#include <sys/resource.h>

#include <csignal>

#include "fixture_test.hpp"

namespace toolhost::processes {
namespace {

using LogFiles = InFolder;
constexpr uint64_t kMegabyte = 1U << 20U;

uint64_t count_stored_bytes(const LogReader& log) {
  uint64_t byte_count = 0;
  for (const LogReader& segment : log.split_at_gaps()) {
    EXPECT_EQ(segment.read(segment.begin(), segment.end()).size(), segment.end() - segment.begin());
    byte_count += segment.end() - segment.begin();
  }
  return byte_count;
}

TEST_F(LogFiles, KeepTheHeadWithinTheStreamLimit) {
  std::filesystem::create_directory(folder + "/job");
  // A second writer continues the log, as after a restart of the job.
  for (int run = 0; run < 2; ++run) {
    LogWriter(folder + "/job", "stdout", kMegabyte, 100 * kMegabyte).write(std::string(3 * kMegabyte, 'x'));
    const LogReader log(folder + "/job", "stdout");
    ASSERT_EQ(log.split_at_gaps().size(), 2);
    EXPECT_EQ(log.read(0, kMegabyte / 8).size(), kMegabyte / 8);
    EXPECT_LE(count_stored_bytes(log), kMegabyte);
    EXPECT_GT(count_stored_bytes(log), kMegabyte * 3 / 4);
  }
}

TEST_F(LogFiles, StayUnderTheTotalAndKeepEachLogsStartAndEnd) {
  for (const char* job : {"/a", "/b", "/c", "/d"}) {
    std::filesystem::create_directory(folder + job);
    LogWriter(folder + job, "stdout", kMegabyte, 2 * kMegabyte).write(std::string(3 * kMegabyte - 3, 'x') + "end");
  }
  uint64_t total = 0;
  for (const char* job : {"/a", "/b", "/c", "/d"}) {
    const LogReader log(folder + job, "stdout");
    EXPECT_EQ(log.read(0, 3), "xxx");
    EXPECT_EQ(log.read(3 * kMegabyte - 3, log.end()), "end");
    total += count_stored_bytes(log);
  }
  EXPECT_LE(total, 2 * kMegabyte);
}

TEST_F(LogFiles, StayUnderATotalThatIsSmallBesideAJobsCap) {
  uint64_t total = 0;
  for (int job = 0; job < 20; ++job) {
    std::filesystem::create_directory(cat(folder, '/', job));
    LogWriter(cat(folder, '/', job), "stdout", 16 * kMegabyte, 4 * kMegabyte).write(std::string(900000, 'x'));
  }
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) total += entry.file_size();
  }
  EXPECT_LE(total, 4 * kMegabyte);
}

TEST_F(LogFiles, DropWhatTheDiskRefusesAndSaySo) {
  LogWriter writer(folder, "stdout", kMegabyte, kMegabyte);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit full{4, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &full);
  writer.write("keptlost");
  writer.write("lost");
  setrlimit(RLIMIT_FSIZE, &usual);
  (void)std::signal(SIGXFSZ, handler);
  writer.write("back");

  EXPECT_TRUE(writer.lost_any());
  EXPECT_EQ(LogReader(folder, "stdout").read(0, 1000),
            "kept\n[toolhost: 8 bytes are missing here, as the disk was full]\nback");
}

}  // namespace
}  // namespace toolhost::processes
