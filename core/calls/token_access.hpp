// A call keeps the Caller that it started with. These functions compare that snapshot with the token's current access.
#pragma once

#include <string_view>
#include <toolhost/owner.hpp>

#include "core/calls/host.hpp"
#include "core/store/caller.hpp"

namespace toolhost {

/// Whether the token of `caller` has been revoked or regenerated, or edited so that it no longer covers a call of the
/// tool `tool_name`. If `tool_name` is empty or unknown, the loss of any tool, prompt or resource counts.
bool has_lost_access(Host& host, const Caller& caller, std::string_view tool_name);

/// The name of the tool that a call with this `name` and these `arguments` runs, with call_tool unwrapped.
std::string_view resolve_tool_name(std::string_view name, Json arguments);

/// Throws Error if `change` adds a name to a token's list that is no tool. Names already on the list may stay.
void check_token_tools(Host& host, const Owner::TokenChange& change);

}  // namespace toolhost
