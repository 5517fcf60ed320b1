/* If this does not compile, a change to plugin.h or a frozen extension would break the plugins that exist. */
#include <toolhost/ext/audit.h>
#include <toolhost/ext/caller.h>
#include <toolhost/ext/client.h>
#include <toolhost/ext/instructions.h>
#include <toolhost/ext/prompts.h>
#include <toolhost/ext/resources.h>
#include <toolhost/ext/secrets.h>
#include <toolhost/ext/services.h>
#include <toolhost/ext/settings.h>
#include <toolhost/ext/store.h>
#include <toolhost/plugin.h>

#define WORD sizeof(void*)
#define FIXED(type, member, offset, member_type)                                        \
  _Static_assert(offsetof(type, member) == (offset), #type "." #member " has moved");   \
  _Static_assert(_Generic(((type*)0)->member, member_type: 1, default: 0), /* NOLINT */ \
                 #type "." #member " has another type")

FIXED(th_bytes, data, 0, const char*);
FIXED(th_bytes, size, WORD, size_t);
FIXED(th_sink, context, 0, void*);
FIXED(th_sink, write, WORD, void (*)(void*, th_bytes));
_Static_assert(sizeof(th_bytes) == 2 * WORD && sizeof(th_sink) == 2 * WORD, "these have no size, so they cannot grow");

FIXED(th_offer, size, 0, uint32_t);
FIXED(th_offer, kind, WORD, const char*);
FIXED(th_offer, declaration, 2 * WORD, th_bytes);
FIXED(th_offer, run, 4 * WORD, int32_t (*)(const th_host*, th_call*, th_bytes, void*));
FIXED(th_offer, preview, 5 * WORD, th_handler);
FIXED(th_offer, data, 6 * WORD, void*);
FIXED(th_offer, release, 7 * WORD, void (*)(void*));

FIXED(th_host, size, 0, uint32_t);
FIXED(th_host, abi_version, 4, uint32_t);
FIXED(th_host, get_extension, 8, const void* (*)(const th_host*, const char*));
FIXED(th_host, offer, 8 + WORD, int32_t (*)(const th_host*, const th_offer*, const th_sink*));
FIXED(th_host, withdraw, 8 + 2 * WORD, void (*)(const th_host*, const char*, const char*));
FIXED(th_host, log, 8 + 3 * WORD, void (*)(const th_host*, int32_t, th_bytes));
FIXED(th_host, argument, 8 + 4 * WORD, int32_t (*)(th_call*, const char*, th_bytes*));
FIXED(th_host, reply, 8 + 5 * WORD, void (*)(th_call*, int32_t, th_bytes));
FIXED(th_host, finish, 8 + 6 * WORD, void (*)(th_call*, int32_t));
FIXED(th_host, is_cancelled, 8 + 7 * WORD, int32_t (*)(th_call*));
FIXED(th_host, cancel_fd, 8 + 8 * WORD, int32_t (*)(th_call*));

FIXED(th_plugin, size, 0, uint32_t);
FIXED(th_plugin, abi_version, 4, uint32_t);
FIXED(th_plugin, name, 8, const char*);
FIXED(th_plugin, version, 8 + WORD, const char*);
FIXED(th_plugin, start, 8 + 2 * WORD, int32_t (*)(const th_host*, void**, const th_sink*));
FIXED(th_plugin, stop, 8 + 3 * WORD, void (*)(void*));

_Static_assert(TH_ABI_VERSION == 1, "version");
_Static_assert(TH_OK == 0 && TH_FAILED == 1 && TH_PENDING == 2, "statuses");
_Static_assert(TH_TEXT == 0 && TH_JSON == 1 && TH_BLOCK == 2, "parts");
_Static_assert(TH_ARGUMENT_ABSENT == 0 && TH_ARGUMENT_STRING == 1 && TH_ARGUMENT_JSON == 2, "arguments");
_Static_assert(TH_LOG_DEBUG == 0 && TH_LOG_INFO == 1 && TH_LOG_WARNING == 2 && TH_LOG_ERROR == 3, "log levels");

#define FUNCTION(type, member, place) FIXED(type, member, (place) * WORD, th_request)

FUNCTION(th_audit, row, 1);
FUNCTION(th_audit, add_part, 2);
FUNCTION(th_audit, set_result, 3);
FUNCTION(th_audit, set_part, 4);

FUNCTION(th_caller, describe, 1);
FUNCTION(th_caller, call_tool, 2);
FUNCTION(th_caller, list_tools, 3);

FUNCTION(th_client, capabilities, 1);
FUNCTION(th_client, progress, 2);
FUNCTION(th_client, log, 3);
FUNCTION(th_client, ask, 4);

FUNCTION(th_resources, updated, 1);

FUNCTION(th_secrets, get, 1);
FUNCTION(th_secrets, set, 2);
FUNCTION(th_secrets, remove, 3);
FUNCTION(th_secrets, mask, 4);
FUNCTION(th_secrets, any, 5);
FUNCTION(th_secrets, find, 6);

FUNCTION(th_services, need, 1);
FUNCTION(th_services, call, 2);

FUNCTION(th_settings, read, 1);
FUNCTION(th_settings, paths, 2);
FUNCTION(th_settings, describe_host, 3);

FUNCTION(th_store, get, 1);
FUNCTION(th_store, list, 2);
FUNCTION(th_store, write, 3);
