/* What only the owner may see or change. Each function fails unless the plugin's table has `owner = true`.
 * None of them asks anybody: the tool that uses one answers for its role and its approval. */
#ifndef TOOLHOST_EXT_OWNER_H
#define TOOLHOST_EXT_OWNER_H

#include <toolhost/plugin.h>

#define TH_EXT_OWNER "toolhost.owner/1"

typedef struct th_owner {
  uint32_t size;

  /* [any] {caller, tool, outcome, target, text, since_ms, until_ms, before, limit} -> {rows, before}. All
   * are optional. Rows come newest first, shaped as by `toolhost audit --json`. `tool` and `caller` take
   * `*` and `?`. A reply's `before` asks for the next page, and is absent after the last. One request
   * looks at a bounded number of rows, so a page may be short and still not be the last. */
  th_request query_audit;

  /* [any] {} -> {plugins: [{name, version, state, isolated, owner, tools, path, error}]}. */
  th_request list_plugins;

  /* [any] {} -> {settings: [{key, value, source, locked, warning, schema}]}. A key is dotted, as "policy.paused".
   * `source` is "default", "store" or "file". A `warning` says why a rule has no effect. */
  th_request list_settings;

  /* [any] {key, value, dry_run, may_loosen} -> {before, after, loosens, warning}. Keeps the value in the store, or
   * without one removes it from there, and every toolhost on this state folder takes that up. It fails if
   * the key is locked or the value wrong, or if the change lets clients do more and `may_loosen` is not
   * true. Pass that only once a person has agreed. A dry run changes nothing. Not for `start` or `stop`. */
  th_request change_setting;

  /* [any] {} -> {tools}: as th_caller.list_tools for an admin, even while toolhost is paused. */
  th_request list_tools;

  /* [any] {caller, tool, command, note, refused} -> {}. Puts something that is no tool call into the audit log. */
  th_request record;

  /* [any] {} -> {approvals}, oldest first, shaped as by `toolhost approvals --json`, with hidden characters spelled
   * out. Each also has the `role` that it takes to answer, `needs_person`, and maybe an actor's `tag`. */
  th_request list_approvals;

  /* [any] {id, answer, by, role} -> {}. `answer` is "once", "always", "hour", "reject" or "revoke". It must come from
   * the person `by`, never from a model, and fails if their `role` is below the action's. */
  th_request answer_approval;

  /* [any] {} -> {tokens}, shaped as by `toolhost token list --json`. */
  th_request list_tokens;

  /* [any] {name, change, role, tools, can_approve, by} -> {token}. `change` is "create", "update", "regenerate" or
   * "revoke". The first two take the access; with neither `role` nor `tools` it is the recommended selection.
   * A name that is added to `tools` must be an enabled tool's.
   * Only for a person's own request: no tool may make a token. */
  th_request change_token;

  /* [any] {seen: {TOPIC: count}, timeout_ms, watching} -> {seen}. Returns once a count differs from the one given, or
   * the time is up, or the call is cancelled; without any, at once with them all. The topics are "approvals",
   * "audit", "documents", "tokens" and "setup" (the config and the offers). With `watching`, calls in every process
   * wait for approval from now until this call ends. */
  th_request wait_for_change;

  /* [any] {start} -> {url, started, pid}, or null: the HTTP server of this state folder, without a path. With `start`,
   * one is started in the background if none runs. */
  th_request find_server;
} th_owner;

#endif
