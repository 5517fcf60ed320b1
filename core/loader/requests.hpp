#pragma once

#include <string>

#include "core/calls/call.hpp"
#include "core/calls/host.hpp"
#include "hosting/backend.hpp"

namespace toolhost {

/// Completes the audit rows whose approval, process or job has ended unobserved. Call it before showing the log.
void refresh_audit_log(Host& host);

/// Serves the extension functions that need to know no more of a plugin than its name. Throws Error.
JsonText serve_request(Host& host, const std::string& plugin, hosting::Operation operation, CoreCall* call, Json input);

}  // namespace toolhost
