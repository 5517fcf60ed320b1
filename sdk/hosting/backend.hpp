#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "hosting/invocation.hpp"

namespace toolhost::hosting {

/// Each function of each extension.
enum class Operation : uint8_t {
  settings_read,
  settings_paths,
  store_get,
  store_list,
  store_write,
  secrets_get,
  secrets_set,
  secrets_remove,
  secrets_mask,
  secrets_any,
  secrets_find,
  services_need,
  services_call,
  caller_describe,
  caller_call_tool,
  client_capabilities,
  client_progress,
  client_log,
  client_ask,
  resources_updated,
  settings_describe_host,
  audit_row,
  audit_add_part,
  audit_set_result,
  audit_set_part,
  caller_list_tools,
  routes_send_event,
  commands_print,
  commands_read_line,
  commands_describe,
  // The owner's come last: see is_for_owners().
  owner_query_audit,
  owner_list_plugins,
  owner_list_settings,
  owner_change_setting,
  owner_list_tools,
  owner_record,
  owner_list_approvals,
  owner_answer_approval,
  owner_list_tokens,
  owner_change_token,
  owner_wait_for_change,
  owner_find_server,
  // And of those, acting's: see is_for_actors().
  acting_begin,
  acting_end,
  acting_list_tools,
  acting_call_tool,
  acting_call_service,
  acting_wait_for_change,
  acting_open_endpoint,
};

/// What a plugin's calls to its host come down to. The core is one, the channel from an isolated
/// plugin to the core is another, and the host for tests a third. Failures are thrown as Error.
class Backend {
 public:
  virtual ~Backend() = default;
  virtual void offer(std::string_view kind, Json declaration, std::unique_ptr<Handler> handler) = 0;
  virtual void withdraw(std::string_view kind, std::string_view name) = 0;
  virtual void log(int32_t level, std::string_view text) = 0;
  /// `call` is null when the plugin acts on its own behalf.
  virtual JsonText request(Operation operation, Invocation* call, Json input) = 0;
};

}  // namespace toolhost::hosting
