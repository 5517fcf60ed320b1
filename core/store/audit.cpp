// Writes the audit log.
#include "core/store/audit.hpp"

#include <algorithm>
#include <toolhost/credentials.hpp>
#include <toolhost/fields.hpp>

#include "core/base/log.hpp"
#include "core/store/audit_retention.hpp"

namespace toolhost {
namespace {

/// A call that did not run keeps less, so that a client cannot fill the disk with refusals as easily.
constexpr size_t kMaxBriefBytes = 2048;
constexpr int64_t kRowsBetweenPruning = 256;
/// The part under this name is the result of the call itself. Only a row with other parts has one.
constexpr std::string_view kCallPartName;

/// Masks before it truncates, which could make a credential unrecognisable.
std::string mask_and_truncate(std::string_view text, size_t limit) { return abridge(mask_audited_text(text), limit); }

/// Derives the row's result from its parts, and returns its outcome.
Outcome combine_parts(Sql& sql, int64_t id) {
  std::vector<AuditResult> parts;  // The call's own result is the first.
  for (Rows rows = sql.query("SELECT outcome, exit_code, duration_ms, note, target FROM audit_parts WHERE row = ? "
                             "ORDER BY name",
                             id);
       rows.next();) {
    parts.push_back({enum_named<Outcome>(rows.text(0)).value_or(Outcome::failed), rows.integer_or_null(1),
                     rows.integer_or_null(2), rows.text(3), rows.text(4)});
  }
  const bool has_several_parts = parts.size() > 2;
  std::ranges::stable_sort(parts, {}, &AuditResult::outcome);
  AuditResult combined{parts.front().outcome};
  for (const AuditResult& part : parts) {
    if (part.outcome == combined.outcome && combined.note.empty() && !part.note.empty())
      combined.note = has_several_parts && !part.target.empty() ? cat(part.target, ": ", part.note) : part.note;
    if (combined.outcome == Outcome::started) continue;
    combined.duration_ms = std::max(combined.duration_ms, part.duration_ms);
    const bool explains_outcome = part.outcome != Outcome::ok || combined.outcome == Outcome::ok;
    if (!combined.exit_code && explains_outcome) combined.exit_code = part.exit_code;
  }
  sql.run(
      "UPDATE audit SET outcome = ?1, exit_code = ?2, duration_ms = ?3, note = ?4, "
      "pending = iif(?1 = 'started', 'parts', NULL) WHERE id = ?5",
      name_of(combined.outcome), combined.exit_code, combined.duration_ms, combined.note, id);
  return combined.outcome;
}

Outcome finish_call(Sql& sql, int64_t id, const AuditResult& result) {
  const std::string note = mask_and_truncate(result.note, kMaxBriefBytes);
  if (sql.number("SELECT 1 FROM audit_parts WHERE row = ?", id) == 0) {
    sql.run("UPDATE audit SET outcome = ?, exit_code = ?, duration_ms = ?, note = ?, pending = NULL WHERE id = ?",
            name_of(result.outcome), result.exit_code, result.duration_ms, note, id);
    return result.outcome;
  }
  sql.run("REPLACE INTO audit_parts VALUES (?, ?, ?, ?, ?, ?, '', '')", id, kCallPartName, name_of(result.outcome),
          result.exit_code, result.duration_ms, note);
  return combine_parts(sql, id);
}

}  // namespace

std::string mask_audited_text(std::string_view text) {
  constexpr size_t kMarginBytes = 8192;
  const std::string_view start = utf8_prefix(text, Audit::kMaxTextBytes + (2 * kMarginBytes));
  const std::string_view rest = text.substr(start.size());
  const std::string masked = mask_credentials(start);
  // If masking shortens the start by much, unscanned text would move into the part that is kept.
  if (!rest.empty() && masked.size() < Audit::kMaxTextBytes + kMarginBytes) return masked + abridge(rest, 0);
  return cat(masked, rest);
}

std::string Audit::get_dependency(const AuditRow& row) {
  if (row.outcome == Outcome::started) return cat("process:", process_lock_.acquire());
  return row.is_pending ? cat("approval:", row.approval) : "";
}

int64_t Audit::add(const AuditRow& row) {
  const int64_t id = database_.write(Survives::crash, [&](Sql& sql) { return add(sql, row); });
  changes_.announce(Topic::audit);
  return id;
}

int64_t Audit::add(Sql& sql, const AuditRow& row) {
  const size_t limit = row.outcome == Outcome::started ? kMaxTextBytes : kMaxBriefBytes;
  const int64_t now = unix_time_ms();
  sql.run(
      "INSERT INTO audit (id, time, caller, tool, target, outcome, approval, note, command, arguments, approver, "
      "approval_scope, pending) VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, '')) "
      "ON CONFLICT (id) DO UPDATE SET target = excluded.target, outcome = excluded.outcome, note = excluded.note, "
      "command = excluded.command, arguments = excluded.arguments, pending = excluded.pending, "
      "approval = iif(excluded.approval = '', approval, excluded.approval), "
      "approver = iif(excluded.approval = '', approver, excluded.approver), "
      "approval_scope = iif(excluded.approval = '', approval_scope, excluded.approval_scope)",
      row.id, now, row.caller, abridge(row.tool, kMaxBriefBytes), abridge(row.target, limit), name_of(row.outcome),
      row.approval, mask_and_truncate(row.note, kMaxBriefBytes), mask_and_truncate(row.command, limit),
      abridge(row.arguments, limit), row.approver, row.approval_scope, get_dependency(row));
  const int64_t id = row.id != 0 ? row.id : sql.last_id();
  if (added_++ % kRowsBetweenPruning == 0 && days_ > 0) {
    // More rows than were added, so that a backlog shrinks.
    prune_audit_rows(sql, std::chrono::days(days_), 8 * kRowsBetweenPruning);
  }
  return id;
}

void Audit::update_approval_row(Sql& sql, const AuditRow& row) {
  sql.run(
      "UPDATE audit SET outcome = ?, note = ?, approver = ?, approval_scope = ?, pending = nullif(?, '') WHERE id = ?",
      name_of(row.outcome), row.note, row.approver, row.approval_scope, get_dependency(row), row.id);
}

Outcome Audit::finish(int64_t id, const AuditResult& result, std::string_view command) {
  const Outcome outcome = database_.write(Survives::crash, [&](Sql& sql) {
    if (!command.empty())
      sql.run("UPDATE audit SET command = ? WHERE id = ?", mask_and_truncate(command, kMaxTextBytes), id);
    return finish_call(sql, id, result);
  });
  changes_.announce(Topic::audit);
  return outcome;
}

void Audit::set_part(int64_t id, std::string_view name, const AuditResult& result, std::string_view refresh_service) {
  finish_interrupted_calls();
  database_.write(Survives::crash, [&](Sql& sql) {
    if (sql.number("SELECT 1 FROM audit WHERE id = ? AND outcome IN ('started', 'timed_out', 'failed', "
                   "'interrupted', 'cancelled', 'killed', 'ok')",
                   id) == 0) {
      return;
    }
    const int64_t changed_count = sql.run(
        "INSERT INTO audit_parts VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE "
        "SET outcome = ?3, exit_code = ?4, duration_ms = ?5, note = ?6, target = iif(?7 = '', target, ?7) "
        "WHERE outcome = 'started'",
        id, name, name_of(result.outcome), result.exit_code, result.duration_ms,
        mask_and_truncate(result.note, kMaxBriefBytes), abridge(result.target, kMaxBriefBytes), refresh_service);
    if (changed_count == 0 || sql.number("SELECT pending GLOB 'process:*' FROM audit WHERE id = ?", id) != 0) return;

    sql.run(
        "INSERT OR IGNORE INTO audit_parts SELECT id, ?, outcome, exit_code, duration_ms, note, '', '' FROM audit "
        "WHERE id = ?",
        kCallPartName, id);
    // A job that has survived the cancellation or the crash of its call is all of that call's work.
    sql.run(
        "UPDATE audit_parts SET outcome = 'ok', note = '' WHERE row = ?1 AND name = ?2 AND ?3 != 'killed' "
        "AND outcome IN ('cancelled', 'interrupted') AND (SELECT count(*) FROM audit_parts WHERE row = ?1) = 2",
        id, kCallPartName, name_of(result.outcome));
    combine_parts(sql, id);
  });
  changes_.announce(Topic::audit);
}

void Audit::around(AuditRow row, const std::function<void()>& change) {
  row.outcome = Outcome::started;
  const int64_t id = add(row);
  const auto end = [&](Outcome outcome, std::string note) {
    try {
      finish(id, {.outcome = outcome, .duration_ms = 0, .note = std::move(note)});
    } catch (const Error& error) {
      log(LogLevel::error, error.what());  // The row stays as "started", and the caller hears how the change went.
    }
  };
  try {
    change();
  } catch (const Error& error) {
    end(Outcome::failed, error.what());
    throw;
  }
  end(Outcome::ok, row.note);
}

void Audit::finish_interrupted_calls() {
  const auto find_interrupted_calls = [this](Sql& sql) {
    std::vector<int64_t> ids;
    for (Rows rows = sql.query("SELECT id, substr(pending, 9) FROM audit INDEXED BY audit_pending "
                               "WHERE pending > 'process:' AND pending < 'process;'");
         rows.next();) {
      if (!process_lock_.is_alive(rows.integer(1))) ids.push_back(rows.integer(0));
    }
    return ids;
  };
  if (database_.read(find_interrupted_calls).empty()) return;
  database_.write(Survives::crash, [&](Sql& sql) {
    for (const int64_t id : find_interrupted_calls(sql)) {
      finish_call(sql, id,
                  {.outcome = Outcome::interrupted, .note = "toolhost exited during the call. Its result is unknown."});
    }
  });
  changes_.announce(Topic::audit);
}

}  // namespace toolhost
