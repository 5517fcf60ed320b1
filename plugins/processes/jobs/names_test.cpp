#include "jobs/names.hpp"

#include <gtest/gtest.h>

namespace toolhost::processes {
namespace {

TEST(JobNames, FollowCommanderMcp) {
  EXPECT_EQ(id_for("npm run dev"), "npm_run");
  EXPECT_EQ(id_for("python3 -m x"), "python3");
  EXPECT_EQ(id_for(" node\tsrc/App.js"), "node_srcappjs");
  EXPECT_EQ(id_for("./ÉCHO Привет!"), "écho_привет");
  EXPECT_EQ(id_for("-x --y z"), "proc");
  EXPECT_EQ(id_for(":"), "proc");
  EXPECT_TRUE(is_valid_id(id_for(std::string(500, 'x')) + "_999"));
}

TEST(JobNames, NeverLeadOutOfTheFolder) {
  for (const char* id : {"", ".", "..", "../x", "a/b", "a\n", "-x"}) EXPECT_FALSE(is_valid_id(id)) << id;
  EXPECT_TRUE(is_valid_id("web-1.2_é"));
}

}  // namespace
}  // namespace toolhost::processes
