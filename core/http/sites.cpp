#include "core/http/sites.hpp"

#include "core/http/gate.hpp"
#include "core/http/status.hpp"

namespace toolhost::http {
namespace {

bool reads(const Exchange& exchange, std::string_view path) {
  return exchange.path() == path && (exchange.method() == "GET" || exchange.method() == "HEAD") &&
         exchange.body_size() == 0;
}

}  // namespace

MainSite::MainSite(Host& host, const Loader& loader, mcp::Server& server, const HttpConfig& config)
    : host_(host),
      loader_(loader),
      tls_(config.tls),
      listener_(config.address),
      mcp_(host, server),
      routes_(host),
      loop_(std::move(listener_.fd), tls_ ? &*tls_ : nullptr, request_server(*this)),
      token_watcher_(host.state.changes, Topic::tokens, [this] {
        mcp_.apply_token_changes();
        routes_.drop_withdrawn();
      }) {
  loop_.start();
}

bool MainSite::serves_itself(std::string_view path) {
  return Transport::serves(path) || path == "/healthz" || path == "/metrics";
}

bool MainSite::admit(Exchange& exchange) {
  const auto setup = host_.setup();
  const HttpConfig& config = setup->config->http;
  if (!check_source(exchange, config, listener_.address)) return false;
  if (reads(exchange, "/healthz")) return true;
  if (host_.state.changes.is_detached()) {
    exchange.refuse(503, "The state directory or one of its files was replaced or deleted. Restart toolhost.");
    return false;
  }
  exchange.caller = identify(exchange, host_.state.tokens, config, listener_.address);
  if (Transport::serves(exchange.path())) return Transport::admit(exchange) && lobby_.admit(exchange);
  if (!reads(exchange, "/metrics")) return routes_.admit(exchange, *setup) && lobby_.admit(exchange);
  if (!bearer_token(exchange)) exchange.caller = nullptr;
  return require_caller(exchange);
}

void MainSite::handle(Exchange& exchange) {
  if (exchange.route) return routes_.handle(exchange);
  if (reads(exchange, "/healthz")) return report_health(exchange, host_.state, loader_);
  if (reads(exchange, "/metrics")) return report_metrics(exchange, host_, loader_);
  mcp_.handle(exchange);
}

void MainSite::stop(milliseconds patience) {
  mcp_.end_sessions();
  routes_.cancel_all();
  loop_.await_quiet(patience);
}

LentSite::LentSite(Host& host, mcp::Server& server)
    : host_(host),
      mcp_(host, server),
      loop_(std::move(listener_.fd), nullptr, request_server(*this)),
      token_watcher_(host.state.changes, Topic::tokens, [this] { mcp_.apply_token_changes(); }) {
  loop_.start();
}

bool LentSite::admit(Exchange& exchange) {
  if (!check_source(exchange, {}, listener_.address)) return false;
  if (!Transport::serves(exchange.path())) {
    exchange.refuse(404, "Nothing is served here. MCP is at /mcp.");
    return false;
  }
  exchange.caller = host_.state.tokens.authenticate_lent(bearer_token(exchange).value_or(""));
  return Transport::admit(exchange);
}

}  // namespace toolhost::http
