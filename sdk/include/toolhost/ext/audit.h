/* How a call's work ended, for the call's row in the audit log and the exit status of `toolhost call`. */
#ifndef TOOLHOST_EXT_AUDIT_H
#define TOOLHOST_EXT_AUDIT_H

#include <toolhost/plugin.h>

#define TH_EXT_AUDIT "toolhost.audit/1"

typedef struct th_audit {
  uint32_t size;

  /* [call] {} -> the id of the tool call's own row, or null if it has none, as a read has not. In a service, it is
   * the row of the tool call that the service runs for. */
  th_request row;

  /* [any] {row, target, command, failed, exit_code, duration_ms, note} -> {}. The new row has the caller, tool,
   * arguments and approval of `row`, and names it and the plugin. `failed` says that the part did not run to an
   * exit code. Stored secrets are masked. To keep a call to one row, use set_part. */
  th_request add_part;

  /* [call] {outcome, exit_code, note, command} -> {}. Reports how the work of a tool ended whose reply is no error.
   * `outcome` is "ok" (the default), "failed", "timed_out", "killed", "cancelled" or "interrupted". `command`
   * replaces the preview's in the row. The reply is not affected.
   * Without this, a call that is no read and replies with a command's result, which is a JSON part with
   * `duration_ms`, takes its outcome from that part's `exit_code`, `timed_out` and `signal`. */
  th_request set_result;

  /* [any] {row, name, outcome, target, exit_code, duration_ms, note, refresh_service} -> {}. Records one part of the
   * work of `row` in that row: a machine of a group, or a job. While a part's `outcome` is "started", so is the row's;
   * afterwards the row has the worst outcome of the call and its parts. A part that has ended cannot be changed.
   * Before the host shows a row with a started part, it calls the service `refresh_service` with {}, which
   * reports the parts that have ended unobserved. */
  th_request set_part;
} th_audit;

#endif
