#pragma once

#include <toolhost/ext/audit.h>

#include <array>
#include <optional>
#include <string>
#include <toolhost/plugin.hpp>

namespace toolhost {

enum class WorkOutcome : uint8_t { started, ok, failed, timed_out, killed, cancelled, interrupted };
constexpr auto enum_names(WorkOutcome /*tag*/) {
  return std::array{"started", "ok", "failed", "timed_out", "killed", "cancelled", "interrupted"};
}

/// The outcome of a command. An absent `exit_code` counts as 0.
WorkOutcome classify_exit(std::optional<int64_t> exit_code, bool timed_out, bool killed);

/// How the work of a call ended. See th_audit.set_result.
struct WorkResult {
  WorkOutcome outcome = WorkOutcome::ok;
  std::optional<int64_t> exit_code{};
  std::string note{};
  std::string command{};  // Replaces the preview's in the audit log.

  static Fields<WorkResult> fields();
};

/// The result that the host infers from the JSON `reply` of a tool that sets none.
WorkResult infer_work_result(Json reply);

/// Sets the outcome of `call` in the audit log, and the exit status of `toolhost call`. The reply is not affected.
void set_work_result(const Call& call, const WorkResult& result);

/// One part of a call's work: a machine of a group, or a job. See th_audit.set_part.
struct WorkPart {
  int64_t row = 0;
  std::string name{};  // Unique within `row`, and not empty. Parts are listed in the order of their names.
  WorkOutcome outcome = WorkOutcome::started;
  std::string target{};
  std::optional<int64_t> exit_code{};
  std::optional<int64_t> duration_ms{};
  std::string note{};
  std::string refresh_service{};

  static Fields<WorkPart> fields();
};

/// A further row about a call. See th_audit.add_part.
struct AuditPart {
  int64_t row = 0;  // The call's own.
  std::string target{};
  std::string command{};
  bool failed = false;
  std::optional<int> exit_code{};
  int64_t duration_ms = 0;
  std::string note{};

  static Fields<AuditPart> fields() {
    return {arg(&AuditPart::row, "row", ""),
            arg(&AuditPart::target, "target", "").optional(),
            arg(&AuditPart::command, "command", "").optional(),
            arg(&AuditPart::failed, "failed", "").optional(),
            arg(&AuditPart::exit_code, "exit_code", ""),
            arg(&AuditPart::duration_ms, "duration_ms", "").optional(),
            arg(&AuditPart::note, "note", "").optional()};
  }
};

/// Adds to the audit log. Copies are cheap.
class AuditLog {
 public:
  explicit AuditLog(const Plugin& plugin)
      : host_(plugin.host()), table_(static_cast<const th_audit*>(require_extension(host_, TH_EXT_AUDIT))) {}

  /// Empty for a call that is not audited.
  std::optional<int64_t> row_of(const Call& call) const {
    return request(host_, call.handle(), table_->row, json_object()).root().integer();
  }

  /// The work is done by now, and its caller must still hear of it, so a failure goes to the server's log.
  void add(const AuditPart& part) const {
    try {
      request(host_, nullptr, table_->add_part, to_json(part));
    } catch (const Error& error) {
      host_->log(host_, TH_LOG_ERROR, to_bytes(error.what()));
    }
  }

  /// Like add(), it logs a failure. Returns whether the host took the part.
  bool set_part(const WorkPart& part) const;

 private:
  const th_host* host_;
  const th_audit* table_;
};

}  // namespace toolhost
