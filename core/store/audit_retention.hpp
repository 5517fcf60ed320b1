// The age of audit rows, measured with a system clock that can be wrong.
#pragma once

#include <optional>
#include <string>

#include "core/base/clock.hpp"
#include "core/store/database.hpp"

namespace toolhost {

/// A stored time that is up to this far in the future indicates no clock problem.
inline constexpr milliseconds kClockTolerance = minutes(1);

/// Deletes up to `limit` of the first rows that are older than `retention`. A jump of the clock deletes no row early.
void prune_audit_rows(Sql& sql, std::chrono::days retention, int64_t limit);

struct ClockProblem {
  std::string message;
  /// False if a long period without calls explains it as well.
  bool is_certain = false;
  /// Whether the log has rows from both sides of the jump.
  bool is_recorded = false;
};

/// Compares the clock with the times in the log. A jump is reported until one day after the first row that follows it.
std::optional<ClockProblem> find_clock_problem(Database& database);

}  // namespace toolhost
