#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <string>
#include <toolhost/audit.hpp>
#include <toolhost/owner.hpp>
#include <vector>

#include "core/store/changes.hpp"
#include "core/store/database.hpp"
#include "core/store/process_lock.hpp"

namespace toolhost {

/// The outcomes of work come first, in the order in which they take precedence among the parts of one row.
enum class Outcome : uint8_t {
  started,
  timed_out,
  failed,
  interrupted,
  cancelled,
  killed,
  ok,
  invalid,
  refused,
  waiting,
  approved,
  rejected,
  expired,
  revoked,
};
constexpr auto enum_names(Outcome /*tag*/) {
  return std::array{"started", "timed_out", "failed",  "interrupted", "cancelled", "killed",  "ok",
                    "invalid", "refused",   "waiting", "approved",    "rejected",  "expired", "revoked"};
}

inline Outcome to_audit_outcome(WorkOutcome outcome) {
  return enum_named<Outcome>(name_of(outcome)).value_or(Outcome::failed);
}

/// The result of a call, or of one part of its work: a machine of a group, or a job.
struct AuditResult {
  Outcome outcome = Outcome::ok;
  std::optional<int64_t> exit_code{}, duration_ms{};
  std::string note{};
  std::string target{};  // Of a part.
};

/// Stored secrets and secret arguments have been masked already. The log masks credentials in `command` and `note`.
struct AuditRow {
  int64_t id = 0;
  int64_t time = 0;
  std::string caller{}, tool{}, target{};
  Outcome outcome = Outcome::started;
  std::optional<int64_t> exit_code{}, duration_ms{};
  std::string approval{};  // The id of the approval that it is about, or that let it run.
  std::string note{};
  std::string command{};
  std::string arguments{};       // JSON, unless it was too long and has been abridged.
  std::string approver{};        // Who answered that approval.
  std::string approval_scope{};  // "once", "always" or "for 1h".
  bool is_pending = false;       // Whether the outcome can still change.
  std::vector<AuditResult> parts{};

  JsonText json() const;
};

/// mask_credentials() for a text of which a row keeps at most Audit::kMaxTextBytes. The rest is not scanned.
std::string mask_audited_text(std::string_view text);

struct AuditPage {
  std::vector<AuditRow> rows;     // Newest first.
  std::optional<int64_t> before;  // Where the search goes on.
};

/// The audit log, with one row for each call. A row survives a crash of the process, and does not wait for the disk.
///
/// Until its outcome is final, a row's column `pending` names what it depends on: "process:ID" while a process runs
/// the call, "approval:ID" while the call needs an approval, and "parts" while a job outlasts the call.
///
/// A function that takes an Sql runs in the caller's transaction, and the caller announces Topic::audit.
class Audit {
 public:
  /// The most that a row keeps of its command and of its arguments.
  static constexpr size_t kMaxTextBytes = 65536;

  Audit(Database& database, Changes& changes, std::string state_directory)
      : database_(database), changes_(changes), process_lock_(std::move(state_directory)) {}

  /// Adds `row`, or with `row.id` replaces the row in which that call waited for approval. Returns the row's id.
  int64_t add(const AuditRow& row);
  int64_t add(Sql& sql, const AuditRow& row);
  /// Sets the result of a call that was `started`, and a non-empty `command`. Returns the row's outcome, which also
  /// depends on its parts.
  Outcome finish(int64_t id, const AuditResult& result, std::string_view command = {});
  /// See th_audit.set_part. Does nothing if there is no row `id` of a call that ran.
  void set_part(int64_t id, std::string_view name, const AuditResult& result, std::string_view refresh_service);
  /// Makes one of the owner's own changes, with `row` stored first. Passes on the Error that it throws.
  void around(AuditRow row, const std::function<void()>& change);

  /// Gives the outcome `interrupted` to the calls of processes that have died.
  void finish_interrupted_calls();
  /// The services that can report on the parts that are `started`.
  std::vector<std::string> list_refresh_services();

  /// The row that depends on the approval `approval_id`, without its parts.
  static std::optional<AuditRow> find_approval_row(Sql& sql, std::string_view approval_id);
  /// All the rows that depend on an approval, without their parts.
  static std::vector<AuditRow> list_approval_rows(Sql& sql);
  /// Stores the outcome, note, approver and approval scope of such a row. With `is_pending` it keeps depending on its
  /// approval; with the outcome `started` it depends on this process.
  void update_approval_row(Sql& sql, const AuditRow& row);

  /// The last `limit` rows, oldest first.
  std::vector<AuditRow> latest(int64_t limit);
  /// The first `limit` rows from `id` on.
  std::vector<AuditRow> from(int64_t id, int64_t limit);
  /// Reads a bounded number of rows, however long the log is.
  AuditPage search(const Owner::AuditQuery& query);

  void keep_for_days(int days) { days_ = days; }

 private:
  std::string get_dependency(const AuditRow& row);

  Database& database_;
  Changes& changes_;
  ProcessLock process_lock_;   // Guarded by the database's mutex.
  std::atomic<int> days_ = 0;  // Until it is set, nothing is removed.
  int64_t added_ = 0;
};

}  // namespace toolhost
