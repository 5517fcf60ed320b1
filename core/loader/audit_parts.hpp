// The functions of the audit extension that write to the log. Failures throw Error.
#pragma once

#include <toolhost/audit.hpp>

#include "core/store/state.hpp"

namespace toolhost {

/// See th_audit.add_part.
inline void add_audit_part(State& state, const std::string& plugin, const AuditPart& part) {
  const std::vector<AuditRow> found = state.audit.from(part.row, 1);
  if (found.empty() || found[0].id != part.row) throw Error(cat("The audit log has no row ", part.row, "."));
  const auto masker = state.vault.masker();
  AuditRow row = found[0];
  row.id = 0;
  row.outcome = Outcome::started;
  row.target = masker->mask(part.target);
  row.command = masker->mask(part.command);
  row.note = trim(cat("Part of row ", part.row, ", from ", plugin, ". ", masker->mask(part.note)));
  const bool has_failed = part.failed || part.exit_code.value_or(0) != 0;
  state.audit.finish(state.audit.add(row),
                     {has_failed ? Outcome::failed : Outcome::ok, part.exit_code, part.duration_ms, row.note});
}

/// See th_audit.set_part.
inline void set_audit_part(State& state, const WorkPart& part) {
  if (part.name.empty()) throw Error("set_part: name must not be empty.");
  const auto masker = state.vault.masker();
  state.audit.set_part(part.row, masker->mask(part.name),
                       {to_audit_outcome(part.outcome), part.exit_code, part.duration_ms, masker->mask(part.note),
                        masker->mask(part.target)},
                       part.refresh_service);
}

}  // namespace toolhost
