#include <cstddef>
#include <toolhost/audit.hpp>

namespace toolhost {

Fields<WorkResult> WorkResult::fields() {
  return {arg(&WorkResult::outcome, "outcome", "").optional(), arg(&WorkResult::exit_code, "exit_code", ""),
          arg(&WorkResult::note, "note", "").optional(), arg(&WorkResult::command, "command", "").optional()};
}

Fields<WorkPart> WorkPart::fields() {
  return {arg(&WorkPart::row, "row", ""),
          arg(&WorkPart::name, "name", ""),
          arg(&WorkPart::outcome, "outcome", ""),
          arg(&WorkPart::target, "target", "").optional(),
          arg(&WorkPart::exit_code, "exit_code", ""),
          arg(&WorkPart::duration_ms, "duration_ms", ""),
          arg(&WorkPart::note, "note", "").optional(),
          arg(&WorkPart::refresh_service, "refresh_service", "").optional()};
}

WorkOutcome classify_exit(std::optional<int64_t> exit_code, bool timed_out, bool killed) {
  if (timed_out) return WorkOutcome::timed_out;
  if (exit_code.value_or(0) == 0) return WorkOutcome::ok;
  return killed ? WorkOutcome::killed : WorkOutcome::failed;
}

WorkResult infer_work_result(Json reply) {
  if (!reply["duration_ms"]) return {};
  const std::optional<int64_t> exit_code = reply["exit_code"].integer();
  return {classify_exit(exit_code, reply["timed_out"].is_true(), reply["signal"].is_string()), exit_code};
}

void set_work_result(const Call& call, const WorkResult& result) {
  const auto* table = static_cast<const th_audit*>(require_extension(call.host(), TH_EXT_AUDIT));
  if (table->size <= offsetof(th_audit, set_result)) throw Error("th_audit has no set_result. Upgrade toolhost.");
  request(call.host(), call.handle(), table->set_result, to_json(result));
}

bool AuditLog::set_part(const WorkPart& part) const {
  try {
    if (table_->size <= offsetof(th_audit, set_part)) throw Error("th_audit has no set_part. Upgrade toolhost.");
    request(host_, nullptr, table_->set_part, to_json(part));
    return true;
  } catch (const Error& error) {
    host_->log(host_, TH_LOG_ERROR, to_bytes(error.what()));
    return false;
  }
}

}  // namespace toolhost
