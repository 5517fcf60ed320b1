#include "core/store/approvals.hpp"

#include <fcntl.h>

#include <algorithm>
#include <ctime>
#include <toolhost/credentials.hpp>
#include <toolhost/strings.hpp>

#include "core/base/crypto.hpp"
#include "core/base/files.hpp"
#include "core/store/audit_retention.hpp"

namespace toolhost {
namespace {

constexpr int64_t kMaxWaitingPerCaller = 100;

/// When the machine booted, according to the system clock. It changes when that clock is set.
int64_t get_boot_time_ms() {
  timespec uptime{};
  clock_gettime(CLOCK_BOOTTIME, &uptime);
  return unix_time_ms() - (int64_t{uptime.tv_sec} * 1000) - (uptime.tv_nsec / 1'000'000);
}

/// The stored expiry, corrected so that setting the clock back does not prolong an approval.
std::optional<int64_t> read_expiry(std::optional<int64_t> expires, int64_t created, int64_t boot_time) {
  if (!expires) return std::nullopt;
  if (created > unix_time_ms() + kClockTolerance.count()) return 0;
  const int64_t backward_shift = boot_time - get_boot_time_ms();
  constexpr int64_t kMeasurementErrorMs = 1000;
  return *expires - (backward_shift > kMeasurementErrorMs ? backward_shift : 0);
}

Approval read_approval(const Rows& row) {
  return {row.text(0),
          enum_named<ApprovalState>(row.text(1)).value_or(ApprovalState::rejected),
          {row.text(2), row.text(3), row.text(4), row.text(5), enum_named<Effect>(row.text(6)).value_or(Effect::read),
           enum_named<Role>(row.text(7)).value_or(Role::viewer), row.integer(8) != 0, row.text(11), row.text(12),
           row.text(15)},
          row.integer(9),
          read_expiry(row.integer_or_null(10), row.integer(9), row.integer(16)),
          row.text(13),
          row.text(14)};
}

int64_t after(milliseconds time) { return unix_time_ms() + time.count(); }

bool is_expired(const Approval& approval, int64_t now) { return approval.expires && *approval.expires <= now; }

std::optional<Approval> find_stored_approval(Sql& sql, std::string_view id) {
  Rows rows = sql.query("SELECT * FROM approvals WHERE id = ?", id);
  return rows.next() ? std::optional(read_approval(rows)) : std::nullopt;
}

std::vector<std::string> list_expired_ids(Sql& sql, int64_t now) {
  std::vector<std::string> ids;
  for (Rows rows = sql.query("SELECT id, expires, created, boot_time FROM approvals WHERE expires IS NOT NULL");
       rows.next();) {
    if (read_expiry(rows.integer(1), rows.integer(2), rows.integer(3)) <= now) ids.push_back(rows.text(0));
  }
  return ids;
}

/// The audit rows of the calls that can no longer be answered or repeated, each with its final outcome.
std::vector<AuditRow> list_abandoned_rows(Sql& sql, int64_t now) {
  std::vector<AuditRow> abandoned;
  for (AuditRow& row : Audit::list_approval_rows(sql)) {
    const bool is_standing = row.outcome == Outcome::approved && row.approval_scope != "once";
    // One period for the answer, and one for repeating the call.
    const bool is_overdue = is_standing && std::chrono::abs(milliseconds(now - row.time)) > 2 * kApprovalLife;
    if (!is_overdue && sql.number("SELECT 1 FROM approvals WHERE id = ?", row.approval) != 0) continue;
    row.note = row.outcome == Outcome::approved ? "Nothing ran: the client did not repeat the approved call."
                                                : std::string(trim(cat("Nothing ran: nobody answered. ", row.note)));
    if (!is_standing) row.outcome = Outcome::expired;
    row.is_pending = false;
    abandoned.push_back(std::move(row));
  }
  return abandoned;
}

void remove(Sql& sql, std::string_view id) { sql.run("DELETE FROM approvals WHERE id = ?", id); }

Approval require(Sql& sql, std::string_view typed) {
  const std::optional<Approval> approval = find_stored_approval(sql, lower_case(trim(typed)));
  if (approval && !is_expired(*approval, unix_time_ms())) return *approval;
  throw Error(cat(
      "There is no approval \"", abridge(typed, 40),
      "\". It may have been used, or have expired after five minutes. `toolhost approvals` shows the current ones."));
}

/// Whether an `ask` rule applies to `action` that did not when the standing `approval` was requested.
bool is_superseded(const Approval& approval, const Action& action) {
  const std::vector<std::string> earlier_rules = split(approval.action.ask_rules, "\n");
  return approval.stands() && std::ranges::any_of(split(action.ask_rules, "\n"), [&](const std::string& rule) {
           return !std::ranges::contains(earlier_rules, rule);
         });
}

bool covers(const Approval& standing, const Action& action) {
  if (!standing.stands() || action.needs_person) return false;
  if (standing.state == ApprovalState::always) return standing.action.digest == action.digest;
  // Allowing a mild use of a tool does not allow a graver one.
  return action.effect <= standing.action.effect && action.role <= standing.action.role;
}

Approval file_request(Sql& sql, const Action& action) {
  if (sql.number("SELECT count(*) FROM approvals WHERE caller = ? AND state = 'waiting'", action.caller) >=
      kMaxWaitingPerCaller) {
    throw Error(cat("This client has ", kMaxWaitingPerCaller,
                    " calls waiting for approval already. Ask the user to answer them, or wait five minutes."));
  }
  Approval approval{random_hex(4), ApprovalState::waiting, action, unix_time_ms(), after(kApprovalLife)};
  sql.run("INSERT INTO approvals VALUES (?, 'waiting', ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, '', '', ?, ?)", approval.id,
          action.caller, action.tool, action.target, action.digest, name_of(action.effect), name_of(action.role),
          int64_t{action.needs_person ? 1 : 0}, approval.created, approval.expires, action.command, action.details,
          action.ask_rules, get_boot_time_ms());
  return approval;
}

std::optional<int64_t> expiry_of(Decision decision) {
  if (decision.state == ApprovalState::always) return std::nullopt;
  return after(decision.state == ApprovalState::timed ? decision.time : kApprovalLife);
}

struct flock whole_file(short type) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = 0, .l_len = 0, .l_pid = 0};
}

}  // namespace

JsonText Approval::json() const {
  return json_object({{"id", id},
                      {"state", to_json(state)},
                      {"caller", action.caller},
                      {"tool", action.tool},
                      {"target", unless_empty(action.target)},
                      {"effect", to_json(action.effect)},
                      {"role", to_json(action.role)},
                      {"needs_person", action.needs_person},
                      {"command", action.command},
                      {"details", unless_empty(action.details)},
                      {"created", iso_time(created)},
                      {"expires", expires ? JsonText(iso_time(*expires)) : JsonText()}});
}

Approvals::Claim Approvals::claim(const Action& action, const AuditRow& audit_row,
                                  const std::optional<Approval>& awaited) {
  bool changed = false;
  Claim claim = database_.write(Survives::power_cut, [&](Sql& sql) -> Claim {
    const int64_t now = unix_time_ms();
    // An answer renews it, and any process may have removed it.
    if (awaited && is_expired(find_stored_approval(sql, awaited->id).value_or(*awaited), now))
      return {.approval = *awaited, .has_lapsed = true};
    apply_expiry(sql, now);
    std::vector<Approval> candidates;
    for (Rows rows = sql.query("SELECT * FROM approvals WHERE caller = ? AND tool = ? AND target = ? "
                               "AND (digest = ? OR state = 'timed')",
                               action.caller, action.tool, action.target, action.digest);
         rows.next();) {
      candidates.push_back(read_approval(rows));
    }
    std::optional<Approval> standing;
    std::optional<Approval> own;
    for (Approval& candidate : candidates) {
      if (is_superseded(candidate, action)) {
        revoke(sql, candidate, "by an ask rule that was added later");
        changed = true;
      } else if (covers(candidate, action)) {
        // The approval of this very action may hold the row in which it waited.
        if (!standing || standing->action.digest != action.digest) standing = std::move(candidate);
      } else if (!candidate.stands()) {
        own = std::move(candidate);
      }
    }
    if (!own && !standing) {
      changed = true;
      const Approval filed = file_request(sql, action);
      AuditRow row = audit_row;
      row.outcome = Outcome::waiting;
      row.approval = filed.id;
      row.is_pending = true;
      audit_.add(sql, row);
      return {filed, true};
    }
    Claim result{own && (!standing || own->state == ApprovalState::rejected) ? *own : *standing};
    if (result.approval.state == ApprovalState::waiting) return result;
    if (own) remove(sql, own->id);
    changed = changed || own;
    const Approval& request = own ? *own : *standing;
    if (result.approval.grants() && request.action.digest == action.digest)
      result.audit_id = release_audit_row(sql, request.id, Outcome::started, "");
    return result;
  });
  if (changed) announce();
  return claim;
}

Approval Approvals::find(std::string_view id) {
  return database_.read([&](Sql& sql) { return require(sql, id); });
}

Approval Approvals::decide(std::string_view id, Decision decision, std::string_view by) {
  Approval decided = database_.write(Survives::power_cut, [&](Sql& sql) {
    Approval approval = require(sql, id);
    if (approval.state != ApprovalState::waiting) {
      throw Error(cat("Approval ", approval.id, " has been answered already (", name_of(approval.state), ").",
                      approval.grants() ? cat(" To withdraw it: toolhost approvals --revoke ", approval.id) : ""));
    }
    approval.state = decision.state;
    approval.expires = expiry_of(decision);
    if (approval.stands() && approval.action.needs_person) {
      throw Error("This action needs a person each time, so it can only be approved once.");
    }
    approval.approver = by;
    if (approval.grants()) approval.scope = name_of(approval.state);
    if (approval.state == ApprovalState::timed) approval.scope = cat("for ", describe_duration(decision.time));
    std::optional<AuditRow> row = Audit::find_approval_row(sql, approval.id);
    // The command of a tool without a preview is its arguments, which the row holds in masked form.
    const std::string masked_command =
        row && row->command.empty() ? cat(row->tool, ' ', row->arguments) : mask_credentials(approval.action.command);
    // The details can hold input and variables, which like credentials need not be kept once they have been seen.
    sql.run(
        "UPDATE approvals SET state = ?, expires = ?, boot_time = ?, approver = ?, scope = ?, command = ?, details = "
        "'' "
        "WHERE id = ?",
        name_of(approval.state), approval.expires, get_boot_time_ms(), approval.approver, approval.scope,
        masked_command, approval.id);
    if (row) {
      row->outcome = approval.grants() ? Outcome::approved : Outcome::rejected;
      row->note.clear();
      row->approver = approval.approver;
      row->approval_scope = approval.scope;
      row->is_pending = approval.grants();
      audit_.update_approval_row(sql, *row);
    }
    return approval;
  });
  announce();
  return decided;
}

Approval Approvals::revoke(std::string_view id, std::string_view by) {
  Approval revoked = database_.write(Survives::power_cut, [&](Sql& sql) {
    Approval approval = require(sql, id);
    if (!approval.grants()) {
      throw Error(cat("Approval ", approval.id, " was never given. To turn it down: toolhost reject ", approval.id));
    }
    revoke(sql, approval, cat("by ", by));
    return approval;
  });
  announce();
  return revoked;
}

void Approvals::revoke(Sql& sql, const Approval& approval, std::string note) {
  remove(sql, approval.id);
  // Outlasts the audit row, so that restoring an older backup cannot reinstate the approval.
  sql.run("REPLACE INTO counters VALUES ('revoked:approval:' || ?, 1)", approval.id);
  release_audit_row(sql, approval.id, Outcome::cancelled, "Nothing ran: the approval was revoked.");
  audit_.add(sql, {.caller = approval.action.caller,
                   .tool = approval.action.tool,
                   .target = approval.action.target,
                   .outcome = Outcome::revoked,
                   .approval = approval.id,
                   .note = std::move(note),
                   .command = approval.action.command});
}

int64_t Approvals::withdraw(const Approval& request, Outcome outcome, std::string note) {
  const int64_t audit_id = database_.write(Survives::power_cut, [&](Sql& sql) {
    sql.run("DELETE FROM approvals WHERE id = ? AND state NOT IN ('always', 'timed')", request.id);
    return release_audit_row(sql, request.id, outcome, std::move(note));
  });
  announce();
  return audit_id;
}

void Approvals::set_note(std::string_view id, std::string note) {
  database_.write(Survives::crash, [&](Sql& sql) {
    std::optional<AuditRow> row = Audit::find_approval_row(sql, id);
    if (!row || row->outcome != Outcome::waiting) return;
    row->note = std::move(note);
    audit_.update_approval_row(sql, *row);
  });
  changes_.announce(Topic::audit);
}

void Approvals::remove_expired() {
  const int64_t now = unix_time_ms();
  const auto is_up_to_date = [&](Sql& sql) {
    return list_expired_ids(sql, now).empty() && list_abandoned_rows(sql, now).empty();
  };
  if (database_.read(is_up_to_date)) return;
  database_.write(Survives::power_cut, [&](Sql& sql) { apply_expiry(sql, now); });
  announce();
}

void Approvals::apply_expiry(Sql& sql, int64_t now) {
  for (const std::string& id : list_expired_ids(sql, now)) remove(sql, id);
  for (const AuditRow& row : list_abandoned_rows(sql, now)) audit_.update_approval_row(sql, row);
}

std::vector<Approval> Approvals::list() {
  return database_.read([](Sql& sql) {
    const int64_t now = unix_time_ms();
    std::vector<Approval> current;
    for (Rows rows = sql.query("SELECT * FROM approvals ORDER BY created, rowid"); rows.next();) {
      if (Approval approval = read_approval(rows); !is_expired(approval, now)) current.push_back(std::move(approval));
    }
    return current;
  });
}

/// Returns the id of the row that depended on `approval_id`, or 0 if none did.
int64_t Approvals::release_audit_row(Sql& sql, std::string_view approval_id, Outcome outcome, std::string note) {
  std::optional<AuditRow> row = Audit::find_approval_row(sql, approval_id);
  if (!row) return 0;
  row->outcome = outcome;
  row->note = std::move(note);
  row->is_pending = false;
  audit_.update_approval_row(sql, *row);
  return row->id;
}

void Approvals::announce() {
  changes_.announce(Topic::approvals);
  changes_.announce(Topic::audit);
}

// The kernel drops the lock when its holder dies, so a watcher needs no heartbeat.
Fd Approvals::begin_watching() const {
  Fd file = open_private_file(watch_path_);
  struct flock lock = whole_file(F_RDLCK);
  if (fcntl(file.get(), F_OFD_SETLK, &lock) != 0) throw system_failure(cat("Cannot lock ", watch_path_));
  return file;
}

bool Approvals::is_watched() const {
  struct flock lock = whole_file(F_WRLCK);
  return fcntl(open_private_file(watch_path_).get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

}  // namespace toolhost
