#pragma once

#include <array>
#include <optional>
#include <string>
#include <toolhost/access.hpp>
#include <toolhost/posix.hpp>
#include <vector>

#include "core/store/audit.hpp"

namespace toolhost {

inline constexpr minutes kApprovalLife{5};

/// One caller's resolved action. Its texts have been masked already.
struct Action {
  std::string caller, tool, target;
  std::string digest;  // Of the arguments and the preview, before masking.
  Effect effect = Effect::destructive;
  Role role = Role::admin;
  bool needs_person = false;
  std::string command, details;
  /// The `ask` rules that apply to the tool. A standing approval covers no call under a rule that was added after it.
  std::string ask_rules{};
};

enum class ApprovalState : uint8_t {
  waiting,
  rejected,
  once,    // This action, one time.
  always,  // This action, until it is revoked.
  timed,   // This tool on this machine for this caller, until it expires.
};
constexpr auto enum_names(ApprovalState /*tag*/) {
  return std::array{"waiting", "rejected", "once", "always", "timed"};
}

struct Approval {
  std::string id;
  ApprovalState state = ApprovalState::waiting;
  Action action;
  int64_t created = 0;
  std::optional<int64_t> expires;
  std::string approver{};
  std::string scope{};  // As in the audit log: "once", "always" or "for 1h".

  bool grants() const { return state >= ApprovalState::once; }
  bool stands() const { return state >= ApprovalState::always; }
  JsonText json() const;
};

struct Decision {
  ApprovalState state = ApprovalState::once;
  milliseconds time = std::chrono::hours(1);  // For `timed`.
};

/// The approvals of all the processes that share the store. Failures throw Error.
class Approvals {
 public:
  struct Claim {
    Approval approval;
    bool is_new = false;
    bool has_lapsed = false;
    int64_t audit_id = 0;  // If `approval` grants the call: the row in which the call waited, now `started`, or 0.
  };

  Approvals(Database& database, Changes& changes, Audit& audit, std::string watch_path)
      : database_(database), changes_(changes), audit_(audit), watch_path_(std::move(watch_path)) {}

  /// Finds the approval for `action`, or files one that waits. A `once` or a `rejected` is used up by this.
  /// If the time of the `awaited` request has run out, it says so and files none.
  /// A new request is audited as `audit_row`.
  Claim claim(const Action& action, const AuditRow& audit_row, const std::optional<Approval>& awaited = {});
  Approval find(std::string_view id);
  /// Answers an approval that is waiting. `by` says who did, for the audit log.
  Approval decide(std::string_view id, Decision decision, std::string_view by);
  /// Withdraws an approval that was given.
  Approval revoke(std::string_view id, std::string_view by);
  /// Removes a request, or its unused answer, that nobody waits for any more. Returns the id of its audit row, which
  /// gets `outcome` and `note`, or 0 if that row no longer depends on it.
  int64_t withdraw(const Approval& request, Outcome outcome, std::string note);
  /// Sets the note in the audit row of the request `id`, if it is still waiting.
  void set_note(std::string_view id, std::string note);
  /// Deletes the approvals that have expired, and gives their audit rows a final outcome.
  void remove_expired();
  /// Those that have not expired, oldest first.
  std::vector<Approval> list();

  /// While the result is open, calls in every process wait for an answer.
  Fd begin_watching() const;
  bool is_watched() const;

 private:
  int64_t release_audit_row(Sql& sql, std::string_view approval_id, Outcome outcome, std::string note);
  void apply_expiry(Sql& sql, int64_t now);
  void revoke(Sql& sql, const Approval& approval, std::string note);
  void announce();

  Database& database_;
  Changes& changes_;
  Audit& audit_;
  std::string watch_path_;
};

}  // namespace toolhost
