/* Who is calling, and calls to other tools in their name. */
#ifndef TOOLHOST_EXT_CALLER_H
#define TOOLHOST_EXT_CALLER_H

#include <toolhost/plugin.h>

#define TH_EXT_CALLER "toolhost.caller/1"

typedef struct th_caller {
  uint32_t size;

  /* [call] {} -> {id, role, interface, time_left_ms, previewed, tag}. `interface` is "stdio", "http" or "cli".
   * `previewed` is the `identity` of the preview under which the call was let through; `tag` is an actor's.
   * `time_left_ms` is how long the caller can still be expected to wait; the command line has none.
   * It also has `shutting_down: true` once the server is stopping, which cancels every call. */
  th_request describe;

  /* [call] {name, arguments} -> an MCP tool result. Roles, approvals and the audit log all apply. A call that never
   * reached the tool may also have `fault`: "unknown_tool", "bad_arguments", "refused" or "waiting". */
  th_request call_tool;

  /* [call] {} -> {tools: [{name, title, description, plugin, effect, role, recommended, listed, input_schema,
   * output_schema}]}: all that the caller may use, the best ranked first. `listed` ones are in MCP's tools/list. */
  th_request list_tools;
} th_caller;

#endif
