#include <toolhost/services/terminals.hpp>

#include "fixture_test.hpp"

namespace toolhost::processes {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class Terminals : public WithPlugin {
 protected:
  template <class Service>
  testing::Result use(const typename Service::Request& request) {
    return host->run(TH_KIND_SERVICE, Service::kName, to_json(request).str());
  }

  void open(const std::string& command) {
    const testing::Result started = use<ExecInTerminal>({.command = command});
    ASSERT_FALSE(started.failed) << started.text;
    id = started.json["process_id"].string();
  }

  /// Reads on until the screen has `wanted`, or the job is over.
  TerminalOutput::Reply read_until(std::string_view wanted) {
    while (!last.over && !screen.contains(wanted)) {
      last = from_json<TerminalOutput::Reply>(use<TerminalOutput>({id, last.offset, 20}).json.root());
      screen += last.text;
    }
    return last;
  }

  std::string id, screen;
  TerminalOutput::Reply last;
};

TEST_F(Terminals, CarryKeysSizesAndCodes) {
  open(R"(printf '\033[1mready'; read -rs word; stty size; echo "got ${#word}"; exit 3)");
  read_until("ready");
  EXPECT_FALSE(use<TerminalInput>({id, "é\r", 30, 99}).failed);
  EXPECT_EQ(read_until("the end").exit_code, 3);
  EXPECT_THAT(screen, HasSubstr("\x1b[1mready"));
  EXPECT_THAT(screen, HasSubstr("30 99\r\ngot "));
}

TEST_F(Terminals, MaskASecretThatComesInTwoReplies) {
  host->world().secrets["key"] = "swordfish-42";
  open("stty -echo; printf 'whole swordfish-42 sw'; read -r; echo ordfish-42");
  read_until(" sw");
  use<TerminalInput>({id, "\r"});
  read_until("the end");
  EXPECT_EQ(screen, "whole [masked] sw[masked]\r\n");
}

TEST_F(Terminals, ShowWhatOnlyStartsLikeASecret) {
  host->world().secrets["key"] = "swordfish-42";
  open("printf sword; read -r");
  EXPECT_FALSE(read_until("sword").over);
}

TEST_F(Terminals, SkipAheadOfAFlood) {
  open("seq 200000");
  ASSERT_TRUE(eventually([&] { return call("read", {{"process_id", id}})["status"].string() == "stopped"; }));
  read_until("the end");
  EXPECT_THAT(screen, HasSubstr("\n200000\r\n"));
  EXPECT_THAT(screen, Not(HasSubstr("\n1000\r\n")));
}

TEST_F(Terminals, AreOnlyForTheAdminWhoStartedThem) {
  const std::string piped(call("run", {{"command", "cat"}, {"wait_seconds", 0}})["process_id"].string());
  EXPECT_THAT(use<TerminalInput>({piped, "x"}).text, HasSubstr("has no terminal"));
  open("cat");
  host->world().caller.id = "other";
  EXPECT_THAT(use<TerminalInput>({id, "x"}).text, HasSubstr("belongs to test"));
  EXPECT_THAT(use<TerminalOutput>({id}).text, HasSubstr("belongs to test"));
  host->world().caller.id = "test";
  host->world().caller.role = Role::operator_;
  EXPECT_THAT(use<TerminalInput>({id, "x"}).text, HasSubstr("for admins"));
  EXPECT_THAT(use<TerminalOutput>({id}).text, HasSubstr("for admins"));
  EXPECT_THAT(use<ExecInTerminal>({.command = "true"}).text, HasSubstr("for admins"));
}

}  // namespace
}  // namespace toolhost::processes
