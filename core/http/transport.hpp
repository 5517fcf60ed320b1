#pragma once

#include <string_view>

#include "core/http/exchange.hpp"
#include "core/http/sessions.hpp"
#include "core/mcp/server.hpp"

namespace toolhost::http {

/// MCP's Streamable HTTP, at /mcp and /api/mcp.
class Transport {
 public:
  Transport(Host& host, mcp::Server& server) : host_(host), server_(server) {}

  static bool serves(std::string_view path);
  /// As Site::admit, for an exchange whose caller is set if it has one.
  static bool admit(Exchange& exchange);
  void handle(Exchange& exchange);

  /// Ends the sessions of revoked tokens. For an edited token, cancels the calls that it no longer covers.
  void apply_token_changes();
  void end_sessions();

 private:
  void post(Exchange& exchange);
  bool place_in_session(Exchange& exchange, mcp::Request& request);
  std::shared_ptr<mcp::Session> require_session(Exchange& exchange);
  void end(const Sessions::Ended& sessions);

  Host& host_;
  mcp::Server& server_;
  Sessions sessions_;
};

}  // namespace toolhost::http
