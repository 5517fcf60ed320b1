#include <gmock/gmock.h>

#include <filesystem>
#include <random>

#include "core/base/crypto.hpp"
#include "core/store/audit_retention.hpp"
#include "core/store/state.hpp"

namespace toolhost {
namespace {

using std::chrono::days;
using std::chrono::hours;

class AuditTest : public ::testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(directory); }

  /// Adds a row as if the clock had been behind by `age`.
  int64_t add_row(milliseconds age) {
    const int64_t id = state.audit.add({.outcome = Outcome::ok});
    state.database.write(Survives::crash,
                         [&](Sql& sql) { sql.run("UPDATE audit SET time = time - ? WHERE id = ?", age.count(), id); });
    return id;
  }
  void prune(days retention) {
    state.database.write(Survives::crash, [&](Sql& sql) { prune_audit_rows(sql, retention, 1000); });
  }
  std::vector<int64_t> search_ids(Owner::AuditQuery query) {
    std::vector<int64_t> ids;
    do {
      const AuditPage page = state.audit.search(query);
      for (const AuditRow& row : page.rows) ids.insert(ids.begin(), row.id);
      query.before = page.before;
    } while (query.before);
    return ids;
  }
  AuditRow get_row(int64_t id) { return state.audit.from(id, 1).at(0); }

  const std::string directory = cat(::testing::TempDir(), "toolhost-", random_hex(8));
  State state{directory};
};

TEST_F(AuditTest, PrunesRowsAfterTheRetentionPeriod) {
  for (int age = 200; age >= 0; --age) add_row(days(age) - hours(age > 0 ? 1 : 0));
  prune(days(90));
  const size_t row_count = state.audit.latest(1000).size();
  EXPECT_GT(row_count, 90);
  EXPECT_LT(row_count, 105);
}

TEST_F(AuditTest, AClockThatJumpsAheadPrunesNoRowEarly) {
  for (int age = 89; age >= 0; --age) add_row(days(365 + age));
  add_row({});
  prune(days(90));
  EXPECT_EQ(state.audit.latest(1000).size(), 91);
}

TEST_F(AuditTest, WrongTimesNeitherBlockPruningNorCauseIt) {
  add_row(-days(365));
  for (int age = 30; age > 0; --age) add_row(days(age));
  const int64_t backdated_id = add_row(days(365));
  add_row({});
  prune(days(2));
  EXPECT_GT(state.audit.from(0, 1).at(0).id, 20);
  EXPECT_EQ(get_row(backdated_id).id, backdated_id);
}

TEST_F(AuditTest, ARowThatIsStillPendingIsNotPruned) {
  const int64_t id = add_row(days(31));
  state.audit.set_part(id, "job", {Outcome::started}, "");
  for (int age = 30; age >= 0; --age) add_row(days(age));
  prune(days(2));
  EXPECT_EQ(get_row(id).parts.size(), 1);
  EXPECT_GT(get_row(id + 1).id, 20);
}

TEST_F(AuditTest, SinceMissesNoRowWhateverTheClockDid) {
  std::mt19937 generator(1);
  for (int count = 0; count < 50; ++count) add_row(days(1));
  std::vector<int64_t> expected{add_row(minutes(30))};
  const std::array<milliseconds, 4> clock_errors{milliseconds(0), hours(2), days(365), -days(365)};
  for (int count = 0; count < 200; ++count) expected.push_back(add_row(clock_errors.at(generator() % 4)));
  const int64_t since = unix_time_ms() - milliseconds(hours(1)).count();
  EXPECT_EQ(search_ids({.since_ms = since, .limit = 7}), expected);
}

TEST_F(AuditTest, ReportsAClockJumpForOneDay) {
  add_row(days(3));
  EXPECT_FALSE(find_clock_problem(state.database));
  add_row(-days(365));
  EXPECT_TRUE(find_clock_problem(state.database).value_or(ClockProblem()).is_certain);
  add_row(days(2));
  EXPECT_FALSE(find_clock_problem(state.database));
}

TEST_F(AuditTest, ARowHasTheWorstOutcomeOfItsParts) {
  const int64_t id = state.audit.add({.tool = "group"});
  state.audit.set_part(id, "a", {Outcome::ok, 0}, "");
  state.audit.set_part(id, "b", {Outcome::started}, "service");
  EXPECT_EQ(state.audit.finish(id, {Outcome::ok}), Outcome::started);
  EXPECT_THAT(state.audit.list_refresh_services(), ::testing::ElementsAre("service"));
  state.audit.set_part(id, "b", {Outcome::failed, 9}, "");
  state.audit.set_part(id, "b", {Outcome::ok, 0}, "");
  EXPECT_EQ(get_row(id).outcome, Outcome::failed);
  EXPECT_EQ(get_row(id).exit_code, 9);
  EXPECT_FALSE(get_row(id).is_pending);
}

TEST_F(AuditTest, AJobThatSurvivesItsProcessDecidesTheOutcome) {
  int64_t id = 0;
  {
    State crashed(directory);
    id = crashed.audit.add({.tool = "run"});
    crashed.audit.set_part(id, "job", {Outcome::started}, "");
  }
  state.audit.finish_interrupted_calls();
  EXPECT_EQ(get_row(id).outcome, Outcome::started);
  state.audit.set_part(id, "job", {Outcome::ok, 0}, "");
  EXPECT_EQ(get_row(id).outcome, Outcome::ok);
}

}  // namespace
}  // namespace toolhost
