#include "core/store/state.hpp"

#include <gmock/gmock.h>

#include <filesystem>
#include <thread>

#include "core/base/crypto.hpp"

namespace toolhost {
namespace {

/// Two connections to one folder stand for two processes.
class StateTest : public ::testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(folder); }

  static Action action(std::string digest, Effect effect = Effect::mutate, std::string target = "") {
    return {"token:a", "tool", std::move(target), std::move(digest), effect, Role::operator_, false, "do it", ""};
  }
  ApprovalState claim(const Action& wanted) { return one.approvals.claim(wanted, {}).approval.state; }
  void answer(const Action& wanted, ApprovalState state) {
    other.approvals.decide(one.approvals.claim(wanted, {}).approval.id, {state}, "test");
  }

  const std::string folder = cat(::testing::TempDir(), "toolhost-", random_hex(8));
  State one{folder};
  State other{folder};
};

TEST_F(StateTest, DocumentsArePagedByPrefixAndPrivateToAPlugin) {
  const JsonText value = json_object();
  ASSERT_TRUE(one.documents.write("p", {{"a/1", value}, {"a/2", value}, {"a/é", value}, {"a0", value}, {"a", value}}));
  ASSERT_TRUE(one.documents.write("q", {{"a/3", value}}));
  const auto keys = [&](std::string_view after, int limit) {
    std::vector<std::string> found;
    for (const auto& document : other.documents.list("p", "a/", after, limit)) found.push_back(document.key);
    return join(found, " ");
  };
  EXPECT_EQ(keys("", 2), "a/1 a/2");
  EXPECT_EQ(keys("a/2", 9), "a/é");
  EXPECT_FALSE(other.documents.get("q", "a/1"));
}

TEST_F(StateTest, AStaleWriteChangesNothing) {
  ASSERT_TRUE(one.documents.write("p", {{"a", 1, 0}}));
  const int64_t first = one.documents.get("p", "a")->version;
  ASSERT_TRUE(other.documents.write("p", {{"a"}}));
  ASSERT_TRUE(other.documents.write("p", {{"a", 2, 0}}));
  EXPECT_FALSE(one.documents.write("p", {{"b", 3}, {"a", 3, first}})) << "a version never comes back";
  EXPECT_FALSE(one.documents.get("p", "b"));
  EXPECT_EQ(one.documents.get("p", "a")->value.str(), "2");
}

TEST_F(StateTest, RacingCallsUseAnApprovalOnce) {
  for (int round = 0; round < 20; ++round) {
    const Action wanted = action(cat(round));
    answer(wanted, ApprovalState::once);
    std::atomic<int> granted = 0;
    {
      const auto race = [&](State* state) { granted += state->approvals.claim(wanted, {}).approval.grants() ? 1 : 0; };
      const std::jthread first(race, &one);
      const std::jthread second(race, &other);
    }
    ASSERT_EQ(granted, 1);
  }
}

TEST_F(StateTest, ARequestThatHasLapsedIsNotFiledAgainForItsWaiter) {
  const Approval request = one.approvals.claim(action("x"), {}).approval;
  EXPECT_FALSE(one.approvals.claim(action("x"), {}, request).has_lapsed);
  other.database.write(Survives::power_cut, [](Sql& sql) { sql.run("UPDATE approvals SET expires = 1"); });
  EXPECT_TRUE(one.approvals.claim(action("x"), {}, request).has_lapsed);
  EXPECT_TRUE(one.approvals.list().empty());
}

TEST_F(StateTest, AnHourCoversNoOtherMachineAndNothingGraver) {
  answer(action("first"), ApprovalState::timed);
  EXPECT_EQ(claim(action("second")), ApprovalState::timed);
  EXPECT_EQ(claim(action("third", Effect::destructive)), ApprovalState::waiting);
  EXPECT_EQ(claim(action("fourth", Effect::mutate, "nas")), ApprovalState::waiting);
  Action personal = action("fifth");
  personal.needs_person = true;
  EXPECT_EQ(claim(personal), ApprovalState::waiting);
  EXPECT_THROW(answer(personal, ApprovalState::always), Error);
}

TEST_F(StateTest, ANewTokenInheritsNoApproval) {
  const std::string old_token = one.tokens.create("a", {});
  answer(action("x"), ApprovalState::always);
  ASSERT_TRUE(one.tokens.authenticate(old_token));
  other.tokens.revoke("A");
  other.tokens.create("a", {});
  EXPECT_FALSE(one.tokens.authenticate(old_token));
  EXPECT_EQ(claim(action("x")), ApprovalState::waiting);
}

TEST_F(StateTest, ALostKeyIsNotSilentlyReplaced) {
  EXPECT_THROW(one.vault.set("a", "val\x1b[1mue"), Error);
  one.vault.set("a", "value");
  std::filesystem::rename(folder + "/secret.key", folder + "/aside");
  EXPECT_THROW(other.vault.get("a"), Error);
  EXPECT_THROW(other.vault.set("b", "other value"), Error);
  std::filesystem::rename(folder + "/aside", folder + "/secret.key");
  EXPECT_EQ(other.vault.get("a"), "value");
}

TEST_F(StateTest, SettingTheClockBackProlongsNoApproval) {
  // The store as it looks after the clock was set back: first by more than the approval's age, then by less.
  for (const char* change : {"created = created + 86400000, expires = expires + 86400000",
                             "created = created - 600000, boot_time = boot_time + 3700000"}) {
    answer(action(change), ApprovalState::timed);
    ASSERT_EQ(claim(action("before")), ApprovalState::timed);
    other.database.write(Survives::crash, [&](Sql& sql) { sql.script(cat("UPDATE approvals SET ", change)); });
    EXPECT_TRUE(one.approvals.list().empty()) << change;
    EXPECT_EQ(claim(action("after")), ApprovalState::waiting) << change;
  }
}

}  // namespace
}  // namespace toolhost
