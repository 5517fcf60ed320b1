// What revision 2026-07-28 asks of each request, in place of a handshake.
#pragma once

#include <string>
#include <string_view>

#include "core/mcp/request.hpp"

namespace toolhost::mcp {

inline constexpr std::string_view kServerInfoKey = "io.modelcontextprotocol/serverInfo";
inline constexpr std::string_view kClientInfoKey = "io.modelcontextprotocol/clientInfo";
inline constexpr std::string_view kSubscriptionKey = "io.modelcontextprotocol/subscriptionId";

/// Which era a message belongs to.
bool claims_stateless(const Request& request);

/// Checks _meta and the headers. Throws RpcError.
Terms stateless_terms(const Request& request);

JsonText supported_versions();

/// The members that a list or a read carries in this era, or an absent value in the other.
JsonText cache_hints(const Request& request);

/// What a request that answers questions picks up: the approval, or the parked call, that asked them.
struct Resumption {
  std::string approval;
  std::string parked;
};

/// A requestState that only this process can read, good for five minutes, for this caller and these params.
std::string seal_state(const Request& request, const Resumption& resumption);
/// Empty members if the request carries no state. Throws RpcError if it was altered, has expired or is another's.
Resumption open_state(const Request& request);

}  // namespace toolhost::mcp
