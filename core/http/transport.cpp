#include "core/http/transport.hpp"

#include <algorithm>

#include "core/calls/token_access.hpp"
#include "core/http/gate.hpp"
#include "core/http/mailbox.hpp"

namespace toolhost::http {
namespace {

constexpr const char* kSessionHeader = "Mcp-Session-Id";

std::optional<std::string> copy_of(const std::string_view* header) {
  return header != nullptr ? std::optional<std::string>(*header) : std::nullopt;
}

bool accepts_stream(const Exchange& exchange) {
  const std::string_view* accept = exchange.header("Accept");
  return accept != nullptr && (accept->contains("text/event-stream") || *accept == "*/*");
}

/// A page on another site can post any other type without asking the browser's leave.
bool has_json_body(const Exchange& exchange) {
  const std::string_view* type = exchange.header("Content-Type");
  return type != nullptr && lower_case(trim(type->substr(0, type->find(';')))) == "application/json";
}

bool is_stateless_version(const std::string_view* header) {
  return header != nullptr && mcp::is_stateless(enum_named<mcp::Revision>(*header).value_or(mcp::kNewestHandshake));
}

}  // namespace

bool Transport::serves(std::string_view path) {
  return path == "/mcp" || path == "/api/mcp" || path == "/mcp/" || path == "/api/mcp/";
}

bool Transport::admit(Exchange& exchange) {
  const std::string& method = exchange.method();
  if (!require_caller(exchange)) return false;
  if (method == "POST" && exchange.body_size() == 0 && exchange.header("Content-Length") == nullptr) {
    exchange.refuse(411, "Send a Content-Length.");
    return false;
  }
  if (method == "POST") {
    if (has_json_body(exchange)) return true;
    exchange.refuse(415, "Send the header \"Content-Type: application/json\".");
    return false;
  }
  const bool stateless = is_stateless_version(exchange.header("MCP-Protocol-Version"));
  if (!stateless && (method == "GET" || method == "DELETE")) return true;
  exchange.set_header("Allow", stateless ? "POST" : "GET, POST, DELETE");
  exchange.refuse(405, "Send MCP messages with POST.");
  return false;
}

void Transport::handle(Exchange& exchange) {
  if (exchange.method() == "POST") return post(exchange);
  const std::string_view* version = exchange.header("MCP-Protocol-Version");
  if (version != nullptr && !enum_named<mcp::Revision>(*version)) {
    return exchange.refuse(400, "This MCP-Protocol-Version is not supported. Send the one that initialize returned.");
  }
  const auto session = require_session(exchange);
  if (!session) return;
  if (exchange.method() == "DELETE") {
    end(sessions_.remove([&](const mcp::Session& other, const Caller&) { return &other == session.get(); }));
    return exchange.respond(200);
  }
  if (!accepts_stream(exchange)) return exchange.refuse(406, "GET opens an event stream, so accept text/event-stream.");
  const auto mailbox = std::make_shared<Mailbox>(Mailbox::Streams::also_when_slow);
  session->set_stream(mailbox);
  mailbox->stream(exchange, [] {});
}

void Transport::post(Exchange& exchange) {
  // The body may have taken a while to come.
  exchange.caller = host_.state.tokens.refresh_caller(exchange.caller);
  if (!exchange.caller) return exchange.refuse(401, "This token has just been withdrawn.");
  const auto mailbox =
      std::make_shared<Mailbox>(accepts_stream(exchange) ? Mailbox::Streams::also_when_slow : Mailbox::Streams::never);
  const auto request = std::make_shared<mcp::Request>(
      exchange.body(), mailbox,
      mcp::RoutingHeaders{copy_of(exchange.header("MCP-Protocol-Version")), copy_of(exchange.header("Mcp-Method")),
                          copy_of(exchange.header("Mcp-Name"))});
  request->caller = exchange.caller;
  if (!place_in_session(exchange, *request)) return;
  server_.receive(request, *host_.setup());
  // Only in the stateless era does leaving cancel the call. A stream can outlast its call, so it holds the request:
  // otherwise another client's could have taken the same address by then.
  mailbox->deliver(exchange, [this, request] {
    if (request->stateless) server_.cancel([&](const mcp::Request& other) { return &other == request.get(); });
  });
}

bool Transport::place_in_session(Exchange& exchange, mcp::Request& request) {
  using Shape = mcp::Request::Shape;
  const bool opens = request.shape == Shape::request && request.method == "initialize" &&
                     request.params["protocolVersion"].is_string();
  const bool needs_none = request.stateless || request.shape == Shape::malformed || request.method == "initialize";
  request.session = needs_none ? std::make_shared<mcp::Session>() : require_session(exchange);
  if (opens && !request.stateless) {
    Sessions::Ended evicted;
    exchange.set_header(kSessionHeader, sessions_.open(request.session, request.caller, evicted));
    end(evicted);
  }
  return request.session != nullptr;
}

std::shared_ptr<mcp::Session> Transport::require_session(Exchange& exchange) {
  const std::string_view* id = exchange.header(kSessionHeader);
  if (id == nullptr) {
    exchange.refuse(400, "The Mcp-Session-Id header is missing. Begin with initialize, which returns one.");
    return nullptr;
  }
  auto session = sessions_.find(std::string(*id), *exchange.caller);
  if (!session) exchange.refuse(404, "This session has ended. Begin again with initialize.");
  return session;
}

void Transport::end(const Sessions::Ended& sessions) {
  if (sessions.empty()) return;
  const mcp::RpcError ended(mcp::kInvalidRequest, "The session has ended, so the call was cancelled.", 404);
  server_.cancel([&](const mcp::Request& request) { return std::ranges::count(sessions, request.session) > 0; },
                 &ended);
  for (const auto& session : sessions) {
    session->end_input();
    session->set_stream(nullptr);
  }
}

void Transport::apply_token_changes() {
  Tokens& tokens = host_.state.tokens;
  const mcp::RpcError revoked(mcp::kInvalidRequest, "The token was regenerated or revoked, so the call was cancelled.",
                              401);
  server_.cancel([&](const mcp::Request& request) { return request.caller && tokens.is_revoked(*request.caller); },
                 &revoked);
  end(sessions_.remove([&](const mcp::Session&, const Caller& caller) { return tokens.is_revoked(caller); }));

  // HTTP status 200, because a client takes 401 to mean that its token is invalid.
  const mcp::RpcError restricted(mcp::kInvalidRequest, "The token no longer covers this call, so it was cancelled.");
  server_.cancel(
      [this](const mcp::Request& request) {
        if (!request.caller || request.method == "subscriptions/listen") return false;
        const std::string_view tool_name =
            request.method == "tools/call"
                ? resolve_tool_name(request.params["name"].string(), request.params["arguments"])
                : "";
        return has_lost_access(host_, *request.caller, tool_name);
      },
      &restricted);
  server_.announce_access_changes();
}

void Transport::end_sessions() {
  end(sessions_.remove([](const mcp::Session&, const Caller&) { return true; }));
}

}  // namespace toolhost::http
