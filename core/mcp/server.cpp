#include "core/mcp/server.hpp"

#include "core/calls/policy.hpp"
#include "core/mcp/batch.hpp"
#include "core/mcp/instructions.hpp"
#include "core/mcp/lists.hpp"
#include "core/mcp/stateless.hpp"
#include "core/mcp/work.hpp"

namespace toolhost::mcp {
namespace {

/// The capabilities are the same for every caller and config, since a reload can bring any of them.
JsonText introduction(const Setup& setup, const Request& request, Revision revision) {
  const JsonText changes = json_object({{"listChanged", true}});
  const JsonText capabilities = json_object({{"tools", changes},
                                             {"prompts", changes},
                                             {"resources", JsonText(changes).add("subscribe", true)},
                                             {"logging", json_object()},
                                             {"completions", has_audio(revision) ? json_object() : JsonText()}});
  return json_object({{"capabilities", capabilities}, {"instructions", instructions_for(setup, *request.caller)}});
}

JsonText shake_hands(const Setup& setup, Request& request) {
  const Json wanted = request.params["protocolVersion"];
  if (!wanted.is_string()) throw RpcError(kInvalidParams, R"(initialize needs "protocolVersion", a string.)");
  const Revision revision = std::min(enum_named<Revision>(wanted.text()).value_or(kNewestHandshake), kNewestHandshake);
  request.session->set_terms({revision, read_abilities(request.params["capabilities"], revision)});
  request.session->client_name = utf8_prefix(request.params["clientInfo"]["name"].string(), 256);
  return json_object({{"protocolVersion", name_of(revision)}, {"serverInfo", server_info()}})
      .add_all(introduction(setup, request, revision));
}

JsonText set_log_level(Request& request) {
  Terms terms = request.session->terms();
  terms.log_level = enum_named<Severity>(request.params["level"].string());
  if (!terms.log_level)
    throw RpcError(kInvalidParams, R"("level" must be a log level, such as "debug", "info" or "error".)");
  request.session->set_terms(terms);
  return json_object();
}

}  // namespace

Server::Server(Host& host) : host_(host) {
  host.on_news([this](const News& news) { audience_.announce(news); });
}

void Server::receive(const std::shared_ptr<Request>& request, const Setup& setup) try {
  switch (request->shape) {
    case Request::Shape::request:
      return serve(request, setup);
    case Request::Shape::notification:
      take_notification(*request);
      return request->drop();
    case Request::Shape::response:
      request->session->take_response(request->message());
      return request->drop();
    case Request::Shape::batch:
      for (const auto& item : split_batch(*request)) receive(item, setup);
      return;
    case Request::Shape::malformed:
      return request->fail(*request->fault);
  }
} catch (const RpcError& error) {
  request->fail(error);
} catch (const std::exception& error) {
  request->fail({kInternalError, error.what()});
}

void Server::take_notification(const Request& request) {
  if (request.method != "notifications/cancelled") return;
  const Json id = request.params["requestId"];
  cancel([&](const Request& other) { return other.session == request.session && other.has_id(id); });
}

void Server::serve(const std::shared_ptr<Request>& request, const Setup& setup) {
  Session& session = *request->session;
  request->terms = request->stateless ? stateless_terms(*request) : session.terms();
  if (!request->caller || request->caller->interface == Interface::stdio) {
    const std::string_view name =
        request->stateless ? request->meta[kClientInfoKey]["name"].string() : session.client_name;
    request->caller = session.local_caller(setup.config->stdio.role, name);
  }
  if (Work::start(host_, ledger_, setup, request)) return;
  if (request->stateless && request->method == "subscriptions/listen") return audience_.listen(request, setup);

  JsonText result = list_page(setup, *request);
  if (result.absent() && !request->stateless) result = serve_handshake_method(setup, *request);
  if (request->stateless && request->method == "server/discover") {
    result = introduction(setup, *request, kNewestRevision)
                 .add("supportedVersions", supported_versions())
                 .add_all(cache_hints(*request));
  }
  if (result.absent()) {
    throw RpcError(kMethodNotFound,
                   cat("Method not found: revision ", name_of(request->terms.revision), " has no \"",
                       abridge(request->method, 80), "\" that toolhost serves."),
                   request->stateless ? 404 : 200);
  }
  request->respond(result);
  if (request->method == "initialize") audience_.join(request->session, request->caller);
}

JsonText Server::serve_handshake_method(const Setup& setup, Request& request) {
  if (request.method == "initialize") return shake_hands(setup, request);
  if (request.method == "ping") return json_object();
  if (request.method == "logging/setLevel") return set_log_level(request);
  const bool subscribing = request.method == "resources/subscribe";
  if (!subscribing && request.method != "resources/unsubscribe") return {};
  const std::string_view uri = request.params["uri"].string();
  if (subscribing && find_resource(setup, *request.caller, uri).entry == nullptr)
    throw resource_not_found(request, uri);
  audience_.set_subscribed(request.session, uri, subscribing);
  return json_object();
}

void Server::cancel(const Choice& chosen, const RpcError* error) {
  for (const auto& work : ledger_.all()) {
    if (chosen(*work->request())) work->cancel(error);
  }
  audience_.end_listens(chosen, error == nullptr);
}

void Server::stop(milliseconds patience) {
  host_.on_news(nullptr);
  const RpcError stopping(kUnavailable, "toolhost is stopping, so the call was cancelled.", 503);
  cancel([](const Request&) { return true; }, &stopping);
  ledger_.await_empty(patience);
}

}  // namespace toolhost::mcp
