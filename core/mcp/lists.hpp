// The four lists, and finding what is in them. Failures throw RpcError.
#pragma once

#include "core/calls/host.hpp"
#include "core/mcp/request.hpp"

namespace toolhost::mcp {

/// The page that the request asks for, or an absent value if its method is no list.
JsonText list_page(const Setup& setup, const Request& request);

/// A tool as tools/list describes it.
JsonText describe_tool(const Offer& tool, Revision revision);

const Entry& require_prompt(const Setup& setup, const Request& request, std::string_view name);

struct FoundResource {
  const Entry* entry = nullptr;
  JsonText input;  // For its handler.
};
/// The resource with that URI, or the first template that matches it. No entry if the caller may see none.
FoundResource find_resource(const Setup& setup, const Caller& caller, std::string_view uri);
RpcError resource_not_found(const Request& request, std::string_view uri);

}  // namespace toolhost::mcp
