#include "core/store/audit_retention.hpp"

#include <algorithm>
#include <toolhost/text.hpp>

namespace toolhost {
namespace {

/// An interval without rows may be a jump of the clock, so it adds at most this much to the age of earlier rows.
constexpr std::chrono::days kMaxCountedGap{7};
constexpr milliseconds kSuspiciousGap = std::chrono::days(180);
constexpr milliseconds kClockReportPeriod = std::chrono::days(1);

/// The latest row time that is not after `time`.
std::optional<int64_t> find_latest_time(Sql& sql, int64_t time) {
  Rows rows = sql.query("SELECT time FROM audit WHERE time <= ? ORDER BY time DESC LIMIT 1", time);
  return rows.next() ? std::optional(rows.integer(0)) : std::nullopt;
}

/// The latest time of a row that has certainly outlived `retention`.
std::optional<int64_t> find_retention_cutoff(Sql& sql, int64_t now, std::chrono::days retention) {
  const std::chrono::days step = std::min(retention, kMaxCountedGap);
  std::optional<int64_t> cutoff = now;
  // The extra step makes up for the one that a jump of the clock is counted as.
  for (std::chrono::days remaining = retention + step; cutoff && remaining.count() > 0; remaining -= step)
    cutoff = find_latest_time(sql, *cutoff - milliseconds(std::min(step, remaining)).count());
  return cutoff;
}

std::optional<ClockProblem> find_backward_jump(Sql& sql, int64_t now) {
  Rows latest = sql.query("SELECT id, time FROM audit ORDER BY time DESC LIMIT 1");
  if (!latest.next() || latest.integer(1) <= now + kClockTolerance.count()) return std::nullopt;
  Rows following = sql.query("SELECT time FROM audit WHERE id > ? ORDER BY id LIMIT 1", latest.integer(0));
  const bool is_recorded = following.next();
  if (is_recorded && following.integer(0) < now - kClockReportPeriod.count()) return std::nullopt;
  return ClockProblem{cat("The system clock reads ", iso_time(now), ", but audit row ", latest.integer(0), " is dated ",
                          iso_time(latest.integer(1)), ": the clock is behind, or was ahead."),
                      true, is_recorded};
}

std::optional<ClockProblem> find_forward_jump(Sql& sql, int64_t now) {
  const std::optional<int64_t> earlier_time = find_latest_time(sql, now - kClockReportPeriod.count());
  if (!earlier_time || now - *earlier_time < kSuspiciousGap.count()) return std::nullopt;
  return ClockProblem{cat("The system clock reads ", iso_time(now), ", but the audit log has no row for the ",
                          describe_duration(milliseconds(now - *earlier_time)), " since ", iso_time(*earlier_time),
                          ": the clock is ahead, or toolhost was not in use."),
                      false, find_latest_time(sql, now) != earlier_time};
}

}  // namespace

void prune_audit_rows(Sql& sql, std::chrono::days retention, int64_t limit) {
  const int64_t now = unix_time_ms();
  const std::optional<int64_t> cutoff = find_retention_cutoff(sql, now, retention);
  if (!cutoff) return;
  // A row that precedes every row of the retention period is older than those, whatever its own time says.
  int64_t last_id = 0;
  for (Rows rows = sql.query("SELECT id, time FROM audit ORDER BY id LIMIT ?", limit); rows.next();) {
    if (rows.integer(1) > *cutoff && rows.integer(1) <= now) break;
    last_id = rows.integer(0);
  }
  sql.run("DELETE FROM audit WHERE id <= ? AND pending IS NULL", last_id);
  sql.run("DELETE FROM audit_parts WHERE row <= ?1 AND row NOT IN (SELECT id FROM audit WHERE id <= ?1)", last_id);
}

std::optional<ClockProblem> find_clock_problem(Database& database) {
  return database.read([](Sql& sql) {
    const int64_t now = unix_time_ms();
    return find_backward_jump(sql, now).or_else([&] { return find_forward_jump(sql, now); });
  });
}

}  // namespace toolhost
