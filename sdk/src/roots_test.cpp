#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <toolhost/roots.hpp>

namespace toolhost {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class RootsTest : public ::testing::Test {
 protected:
  RootsTest() {
    for (const char* folder : {"/root/sub", "/root/state", "/root2", "/outside"}) fs::create_directories(top + folder);
    fs::create_symlink("../outside", root + "/out");
    fs::create_symlink("sub", root + "/in");
  }
  ~RootsTest() override { fs::remove_all(top); }

  static std::string make_top() {
    std::string name = ::testing::TempDir() + "roots-XXXXXX";
    return fs::canonical(mkdtemp(name.data()));
  }
  static std::string first_line(const std::string& path) {
    std::string line;
    std::getline(std::ifstream(path), line);
    return line;
  }
  Roots roots(bool confined = true) const { return {{root + "/state/own", "", {root}, {root + "/state"}}, confined}; }
  void expect_refusal(const std::string& path, const char* words) const {
    EXPECT_THAT([&] { roots().place(path); }, ThrowsMessage<Error>(HasSubstr(words))) << path;
  }

  std::string top = make_top();
  std::string root = top + "/root";
};

TEST_F(RootsTest, RefusesWhatIsOutOfReach) {
  for (const char* path : {"/../outside/a", "/out/a", "/out", "2/a", "/.."}) expect_refusal(root + path, "outside the");
  expect_refusal(root + "/in/../state/db", "toolhost's own");
  expect_refusal(root + "/missing/../out/a", "Cannot open the folder");
  expect_refusal("sub/a", "relative");
  expect_refusal(root + std::string("/a\0b", 4), "NUL");
  EXPECT_EQ(roots().place(root + "/in/a").path, root + "/sub/a");
  EXPECT_EQ(roots().place(root + "/out", {.follow = false}).path, root + "/out");
  EXPECT_EQ(roots(false).place(root + "/out/a").path, top + "/outside/a");
  EXPECT_TRUE(roots().is_fixed(root));
  EXPECT_FALSE(roots().is_fixed(root + "/sub"));
}

TEST_F(RootsTest, KeepsTheLinksThatLeadToWhatIsReserved) {
  fs::create_symlink(top + "/outside", root + "/sub/config");
  const Roots linked({"", "", {root}, {root + "/in/config"}}, true);
  EXPECT_THROW(linked.resolve(root + "/sub/config", false), Error);
  EXPECT_TRUE(linked.is_fixed(root + "/in") && linked.is_fixed(root + "/sub"));
}

TEST_F(RootsTest, OpensItsOwnFolderOnRequest) {
  expect_refusal(root + "/state/own/a", "toolhost's own");
  const Roots wider = roots().add_own_folder(root + "/state/own");
  const Place place = wider.place("new/a.sh", {.make_folders = true});
  EXPECT_EQ(place.path, root + "/state/own/new/a.sh");
  EXPECT_FALSE(place.holds_code());
  EXPECT_THROW(wider.place("../db"), Error);
}

TEST_F(RootsTest, NoPathWritesOutside) {
  std::mt19937 random(8);
  const std::array parts{"/..", "/.", "/", "/in", "/out", "/sub", "/state", "/root", "/outside", "/new"};
  int written = 0;
  for (int round = 0; round < 400; ++round) {
    std::string path = root;
    for (auto left = random() % 5; left > 0; --left) path += parts.at(random() % parts.size());
    try {
      const Place place = roots().place(path + "/file", {.make_folders = true});
      place.open(O_WRONLY | O_CREAT);
      ++written;
    } catch (const Error&) {  // Refused.
    }
  }
  EXPECT_GT(written, 50);
  EXPECT_TRUE(fs::is_empty(top + "/outside") && fs::is_empty(root + "/state") && !fs::exists(top + "/file"));
}

TEST_F(RootsTest, ALinkThatAppearsAfterTheCheckLeadsNowhere) {
  const Place place = roots().place(root + "/sub/a");
  fs::rename(root + "/sub", root + "/moved");
  fs::create_symlink("../outside", root + "/sub");
  write_atomically(place, "text");
  fs::remove(root + "/moved/a");
  fs::create_symlink(top + "/outside/a", root + "/moved/a");
  EXPECT_THROW(place.open(O_WRONLY | O_CREAT), Error);
  EXPECT_THROW(write_atomically(place, "text"), Error);
  EXPECT_TRUE(fs::is_empty(top + "/outside"));
}

TEST_F(RootsTest, WritesAreWholeAndKeepModeAndOwner) {
  const Place place = roots().place(root + "/sub/a");
  write_atomically(place, "one", false);
  const uid_t owner = geteuid() == 0 ? 12345 : geteuid();
  ASSERT_EQ(chown(place.path.c_str(), owner, getegid()), 0);
  chmod(place.path.c_str(), 0640);
  AtomicFile(place, true).write("never committed");
  EXPECT_THAT([&] { write_atomically(place, "two", false); }, ThrowsMessage<Error>(HasSubstr("exists already")));
  EXPECT_EQ(first_line(place.path), "one");
  write_atomically(place, "three");
  EXPECT_EQ(first_line(place.path), "three");
  EXPECT_EQ(place.look()->st_mode & 07777, 0640);
  EXPECT_EQ(place.look()->st_uid, owner);
  EXPECT_EQ(std::distance(fs::directory_iterator(root + "/sub"), {}), 1);
}

TEST_F(RootsTest, KnowsCode) {
  for (const char* path : {"/home/a/.bashrc", "/srv/.git/config", "/srv/a.Service", "/etc/x", "/home/a/bin"}) {
    EXPECT_TRUE(is_code_path(path)) << path;
  }
  for (const char* path : {"/srv/notes.txt", "/etcetera/a", "/srv/cabin/a"}) EXPECT_FALSE(is_code_path(path)) << path;
  const Place place = roots().place(root + "/plain");
  write_atomically(place, "");
  EXPECT_FALSE(place.holds_code());
  fs::create_symlink("plain", root + "/.profile");
  EXPECT_TRUE(roots().place(root + "/.profile").holds_code());
  chmod(place.path.c_str(), 0700);
  EXPECT_EQ(guard_code({}, place.holds_code()).role, Role::admin);
}

}  // namespace
}  // namespace toolhost
