#include <toolhost/ext/audit.h>
#include <toolhost/ext/caller.h>
#include <toolhost/ext/client.h>
#include <toolhost/ext/draft/acting.h>
#include <toolhost/ext/draft/commands.h>
#include <toolhost/ext/draft/owner.h>
#include <toolhost/ext/draft/routes.h>
#include <toolhost/ext/resources.h>
#include <toolhost/ext/secrets.h>
#include <toolhost/ext/services.h>
#include <toolhost/ext/settings.h>
#include <toolhost/ext/store.h>

#include <toolhost/call.hpp>

#include "hosting/instance.hpp"

namespace toolhost::hosting {
namespace {

using enum Operation;

th_status perform(Operation operation, const th_host* host, th_call* call, th_bytes request, const th_sink* reply) {
  return serve_plugin(reply, [&] {
    const JsonDocument input(request.size > 0 ? to_view(request) : "{}");
    const JsonText output = Instance::backend_of(host).request(operation, static_cast<Invocation*>(call), input.root());
    if (reply != nullptr)
      reply->write(reply->context, to_bytes(output.absent() ? "null" : std::string_view(output.str())));
  });
}

template <Operation Chosen>
th_status op(const th_host* host, th_call* call, th_bytes request, const th_sink* reply) {
  return perform(Chosen, host, call, request, reply);
}

constexpr th_settings kSettings{sizeof(th_settings), op<settings_read>, op<settings_paths>, op<settings_describe_host>};
constexpr th_store kStore{sizeof(th_store), op<store_get>, op<store_list>, op<store_write>};
constexpr th_secrets kSecrets{sizeof(th_secrets), op<secrets_get>, op<secrets_set>, op<secrets_remove>,
                              op<secrets_mask>,   op<secrets_any>, op<secrets_find>};
constexpr th_services kServices{sizeof(th_services), op<services_need>, op<services_call>};
constexpr th_caller kCaller{sizeof(th_caller), op<caller_describe>, op<caller_call_tool>, op<caller_list_tools>};
constexpr th_client kClient{sizeof(th_client), op<client_capabilities>, op<client_progress>, op<client_log>,
                            op<client_ask>};
constexpr th_resources kResources{sizeof(th_resources), op<resources_updated>};
constexpr th_audit kAudit{sizeof(th_audit), op<audit_row>, op<audit_add_part>, op<audit_set_result>,
                          op<audit_set_part>};
constexpr th_owner kOwner{sizeof(th_owner),        op<owner_query_audit>,    op<owner_list_plugins>,
                          op<owner_list_settings>, op<owner_change_setting>, op<owner_list_tools>,
                          op<owner_record>,        op<owner_list_approvals>, op<owner_answer_approval>,
                          op<owner_list_tokens>,   op<owner_change_token>,   op<owner_wait_for_change>,
                          op<owner_find_server>};
constexpr th_acting kActing{sizeof(th_acting),          op<acting_begin>,        op<acting_end>,
                            op<acting_list_tools>,      op<acting_call_tool>,    op<acting_call_service>,
                            op<acting_wait_for_change>, op<acting_open_endpoint>};
constexpr th_routes kRoutes{sizeof(th_routes), op<routes_send_event>};
constexpr th_commands kCommands{sizeof(th_commands), op<commands_print>, op<commands_read_line>, op<commands_describe>};

}  // namespace

const void* find_extension(std::string_view id) {
  if (id == TH_EXT_SETTINGS) return &kSettings;
  if (id == TH_EXT_STORE) return &kStore;
  if (id == TH_EXT_SECRETS) return &kSecrets;
  if (id == TH_EXT_SERVICES) return &kServices;
  if (id == TH_EXT_CALLER) return &kCaller;
  if (id == TH_EXT_CLIENT) return &kClient;
  if (id == TH_EXT_RESOURCES) return &kResources;
  if (id == TH_EXT_AUDIT) return &kAudit;
  if (id == TH_EXT_OWNER) return &kOwner;
  if (id == TH_EXT_ACTING) return &kActing;
  if (id == TH_EXT_ROUTES) return &kRoutes;
  if (id == TH_EXT_COMMANDS) return &kCommands;
  return nullptr;
}

}  // namespace toolhost::hosting
