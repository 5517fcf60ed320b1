// Reads the audit log.
#include <algorithm>
#include <toolhost/fields.hpp>

#include "core/store/audit.hpp"
#include "core/store/audit_retention.hpp"

namespace toolhost {
namespace {

/// A search lets go of the database after each slice, so that calls are not held up.
constexpr int64_t kRowsPerSlice = 2000;
constexpr int64_t kRowsPerSearch = 200000;

Outcome parse_outcome(std::string_view name) { return enum_named<Outcome>(name).value_or(Outcome::failed); }

std::vector<AuditRow> read_rows(Rows rows) {
  std::vector<AuditRow> found;
  while (rows.next()) {
    found.push_back({rows.integer(0), rows.integer(1), rows.text(2), rows.text(3), rows.text(4),
                     parse_outcome(rows.text(5)), rows.integer_or_null(6), rows.integer_or_null(7), rows.text(8),
                     rows.text(9), rows.text(10), rows.text(11), rows.text(12), rows.text(13), !rows.text(14).empty()});
  }
  return found;
}

/// In each row, the parts that did not succeed come first.
std::vector<AuditRow> attach_parts(Sql& sql, std::vector<AuditRow> found) {
  for (AuditRow& row : found) {
    for (Rows rows = sql.query("SELECT outcome, exit_code, duration_ms, note, target FROM audit_parts "
                               "WHERE row = ? AND name > ''",
                               row.id);
         rows.next();) {
      row.parts.push_back(
          {parse_outcome(rows.text(0)), rows.integer_or_null(1), rows.integer_or_null(2), rows.text(3), rows.text(4)});
    }
    std::ranges::stable_partition(row.parts, [](const AuditResult& part) { return part.outcome != Outcome::ok; });
  }
  return found;
}

JsonText arguments_of(const AuditRow& row) {
  try {
    return JsonDocument(row.arguments).root();
  } catch (const Error&) {
    return unless_empty(row.arguments);  // Abridged, so no longer JSON.
  }
}

/// The rows that a `since` filter selects. After the clock was set back, times do not rise with ids.
struct SinceBounds {
  int64_t first_id = 0;  // No row before it is selected.
  /// Each row from here on is selected whatever its time: it was written after a row of the requested period.
  int64_t first_unconditional_id = INT64_MAX;
};

SinceBounds find_since_bounds(Sql& sql, int64_t since) {
  const int64_t future_start = unix_time_ms() + kClockTolerance.count();
  Rows rows =
      sql.query("SELECT min(id), min(iif(time <= ?, id, NULL)) FROM audit INDEXED BY audit_time WHERE time >= ?",
                future_start, since);
  rows.next();
  return {rows.integer_or_null(0).value_or(INT64_MAX), rows.integer_or_null(1).value_or(INT64_MAX)};
}

/// The id that follows the newest row to search.
int64_t find_search_end(Sql& sql, const Owner::AuditQuery& query) {
  const int64_t last_id =
      query.until_ms && !query.before
          ? sql.number("SELECT max(+id) FROM audit INDEXED BY audit_time WHERE time < ?", *query.until_ms)
          : sql.number("SELECT max(id) FROM audit");
  return std::min(last_id + 1, query.before.value_or(INT64_MAX));
}

/// The matching rows with ids from `start` to before `end`, newest first.
std::vector<AuditRow> search_slice(Sql& sql, const Owner::AuditQuery& query, int64_t start, int64_t end,
                                   int64_t first_unconditional_id, int64_t limit) {
  // In rows of format 1, a command that exited with an error has the outcome "ok".
  std::vector<AuditRow> rows = read_rows(sql.query(
      "SELECT * FROM audit NOT INDEXED WHERE id >= ?1 AND id < ?2 AND (time >= ?9 OR id >= ?10) AND time < ?11 "
      "AND (?3 = '' OR lower(caller) GLOB lower(?3)) AND (?4 = '' OR tool GLOB lower(?4) OR tool = ?4) "
      "AND (?5 = '' OR outcome = ?5 OR (?5 = 'failed' AND "
      "(outcome IN ('timed_out', 'killed', 'interrupted', 'expired') OR (outcome = 'ok' AND exit_code != 0)))) "
      "AND (?6 = '' OR instr(lower(target), lower(?6))) "
      "AND (?7 = '' OR instr(lower(command || ' ' || arguments || ' ' || note), lower(?7))) "
      "ORDER BY id DESC LIMIT ?8",
      start, end, query.caller, query.tool, query.outcome, query.target, query.text, limit,
      query.since_ms.value_or(INT64_MIN), first_unconditional_id, query.until_ms.value_or(INT64_MAX)));
  return attach_parts(sql, std::move(rows));
}

}  // namespace

JsonText AuditRow::json() const {
  JsonText part_list = json_array();
  for (const AuditResult& part : parts) {
    part_list.push(json_object({{"target", unless_empty(part.target)},
                                {"outcome", to_json(part.outcome)},
                                {"exit_code", part.exit_code},
                                {"duration_ms", part.duration_ms},
                                {"note", unless_empty(part.note)}}));
  }
  return json_object({{"id", id},
                      {"time", iso_time(time)},
                      {"caller", caller},
                      {"tool", tool},
                      {"target", unless_empty(target)},
                      {"outcome", to_json(outcome)},
                      {"exit_code", exit_code},
                      {"duration_ms", duration_ms},
                      {"approval_id", unless_empty(approval)},
                      {"approver", unless_empty(approver)},
                      {"approval_scope", unless_empty(approval_scope)},
                      {"command", unless_empty(command)},
                      {"arguments", arguments_of(*this)},
                      {"note", unless_empty(note)},
                      {"parts", parts.empty() ? JsonText() : part_list}});
}

std::vector<AuditRow> Audit::latest(int64_t limit) {
  return database_.read([&](Sql& sql) {
    return attach_parts(
        sql, read_rows(sql.query("SELECT * FROM (SELECT * FROM audit ORDER BY id DESC LIMIT ?) ORDER BY id", limit)));
  });
}

std::vector<AuditRow> Audit::from(int64_t id, int64_t limit) {
  return database_.read([&](Sql& sql) {
    return attach_parts(sql, read_rows(sql.query("SELECT * FROM audit WHERE id >= ? ORDER BY id LIMIT ?", id, limit)));
  });
}

AuditPage Audit::search(const Owner::AuditQuery& query) {
  SinceBounds bounds{database_.read([](Sql& sql) { return sql.number("SELECT min(id) FROM audit"); })};
  int64_t end = database_.read([&](Sql& sql) { return find_search_end(sql, query); });
  const int64_t stop = end - kRowsPerSearch;
  int64_t remaining_count = std::clamp<int64_t>(query.limit, 1, 1000);
  std::optional<int64_t> unresolved_since = query.since_ms;
  AuditPage page;
  while (end > std::max(bounds.first_id, stop) && remaining_count > 0) {
    const int64_t start = std::max(stop, end - kRowsPerSlice);
    const std::vector<AuditRow> rows = database_.read([&](Sql& sql) {
      // Finding the bounds reads the whole period's index entries, so only a page that reaches older rows does it.
      if (unresolved_since && sql.number("SELECT 1 FROM audit NOT INDEXED WHERE id >= ? AND id < ? AND time < ?", start,
                                         end, *unresolved_since) != 0) {
        bounds = find_since_bounds(sql, *unresolved_since);
        unresolved_since.reset();
      }
      return search_slice(sql, query, start, end, bounds.first_unconditional_id, remaining_count);
    });
    page.rows.insert(page.rows.end(), rows.begin(), rows.end());
    remaining_count -= std::ssize(rows);
    end = remaining_count > 0 ? start : rows.back().id;
  }
  if (end > bounds.first_id && end > 1) page.before = end;
  return page;
}

std::vector<std::string> Audit::list_refresh_services() {
  return database_.read([](Sql& sql) {
    std::vector<std::string> services;
    for (Rows rows = sql.query("SELECT DISTINCT refresh_service FROM audit INDEXED BY audit_pending "
                               "CROSS JOIN audit_parts ON row = id WHERE pending IS NOT NULL "
                               "AND audit_parts.outcome = 'started' AND refresh_service != ''");
         rows.next();) {
      services.push_back(rows.text(0));
    }
    return services;
  });
}

std::optional<AuditRow> Audit::find_approval_row(Sql& sql, std::string_view approval_id) {
  std::vector<AuditRow> rows =
      read_rows(sql.query("SELECT * FROM audit WHERE pending = 'approval:' || ?", approval_id));
  return rows.empty() ? std::nullopt : std::optional(std::move(rows.front()));
}

std::vector<AuditRow> Audit::list_approval_rows(Sql& sql) {
  return read_rows(
      sql.query("SELECT * FROM audit INDEXED BY audit_pending WHERE pending > 'approval:' AND pending < 'approval;'"));
}

}  // namespace toolhost
