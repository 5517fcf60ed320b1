#include "core/http/routes.hpp"

#include <atomic>

#include "core/base/workers.hpp"
#include "core/calls/token_access.hpp"
#include "core/calls/trip.hpp"
#include "core/http/gate.hpp"
#include "core/http/mailbox.hpp"
#include "core/http/route_messages.hpp"
#include "core/mcp/content.hpp"

namespace toolhost::http {
namespace {

constexpr uint64_t kMaxBodyWithoutToken = uint64_t{1} << 20U;

/// An exact path wins, and then the longest start.
const Entry* find_route(const Registry& registry, std::string_view path) {
  const Entry* best = nullptr;
  for (const Entry& entry : registry.all(Kind::route)) {
    const std::string_view name = entry.offer->name;
    if (name == path) return &entry;
    if (!name.ends_with('*') || !path.starts_with(name.substr(0, name.size() - 1))) continue;
    if (best == nullptr || name.size() > best->offer->name.size()) best = &entry;
  }
  return best;
}

}  // namespace

/// A request to a route: one run of its handler, or two around a tool call that the first hands over.
class Routes::Request : public CoreCall, public std::enable_shared_from_this<Request> {
 public:
  Request(Routes& routes, const Exchange& exchange)
      : CoreCall(own_origin_),
        route(exchange.route),
        caller(exchange.caller),
        routes_(routes),
        place_(exchange.place),
        document_(route_input(exchange).parse()) {
    own_origin_.caller = caller.get();
    own_origin_.started = Clock::now();
    depth = kEntrance;
    may_block = !route->declared.non_blocking;
    input = document_.root();
  }

  void start() {
    const auto run = [self = shared_from_this()] { self->route->handler->start(hosting::Stage::run, *self); };
    may_block ? run_on_worker(run) : run();
  }

  const std::shared_ptr<const Offer> route;
  const std::shared_ptr<const Caller> caller;
  const std::shared_ptr<Mailbox> mailbox = std::make_shared<Mailbox>(Mailbox::Streams::once_sent);
  std::atomic<bool> streams = false;
  JsonDocument head;                                          // The reply's JSON part.
  std::atomic<std::shared_ptr<const std::string>> tool_name;  // Null until the handler hands over a tool call.

 private:
  class ToolCall : public Trip {
   public:
    ToolCall(Request& request, std::string_view tool)
        : Trip(request.routes_.host_, request.origin), request_(request), tool_(tool) {}

    void start(std::string_view arguments) {
      try {
        arguments_.parse(trim(arguments).empty() ? "{}" : arguments);
      } catch (const Error& error) {
        fault = Fault::bad_arguments;
        reply.fail(cat("The arguments must be a JSON object. ", error.what()));
        return arrived();
      }
      input = arguments_.root();
      request_.tool_name = std::make_shared<const std::string>(resolve_tool_name(tool_, input));
      call_tool(*host_.setup(), tool_);
    }

   private:
    void arrived() override { request_.resume(mcp::tool_result(reply, name_of(fault))); }

    Request& request_;
    const std::string tool_;
    JsonDocument arguments_;
  };

  JsonText serve_entrance(hosting::Operation operation, Json event) override {
    if (operation != hosting::Operation::routes_send_event) return CoreCall::serve_entrance(operation, event);
    if (!streams.exchange(true) && routes_.is_withdrawn(*this, *routes_.host_.setup())) cancellation().cancel();
    if (!mailbox->send(JsonText(event).str())) throw Error("The client has left, or has stopped reading.");
    return json_object();
  }

  void done() override {
    const auto self = shared_from_this();
    try {
      if (!reply.failed) head.parse(reply.json().empty() ? "{}" : reply.json());
      if (!reply.failed && head["call_tool"]) return hand_over();
    } catch (const Error& error) {
      reply.fail(cat("It gave a malformed response. ", error.what()));
    }
    watching = {};
    if (reply.failed && !cancellation().cancelled())
      log(LogLevel::error, cat(route->plugin, ": ", route->name, " failed. ", reply.text()));
    mailbox->finish("", 200);
    const std::lock_guard lock(routes_.mutex_);
    routes_.requests_.erase(self);
  }

  void hand_over() {
    if (!caller || tool_call_) throw Error("A route may hand over one tool call, and only for a request with a token.");
    tool_call_.emplace(*this, head["call_tool"].string()).start(body_of(reply));
  }

  void resume(const JsonText& result) {
    reply.clear();
    try {
      document_.parse(cat(R"({"result":)", result.str(), '}'));
    } catch (const Error& error) {
      return fail(cat("The tool's result cannot be passed on. ", error.what()));
    }
    input = document_.root();
    start();
  }

  Routes& routes_;
  const std::shared_ptr<const void> place_;
  Origin own_origin_;
  JsonDocument document_;
  std::optional<ToolCall> tool_call_;
};

Routes::Routes(Host& host) : host_(host) {
  std::thread([this] { follow_setup(); }).detach();
}

bool Routes::admit(Exchange& exchange, const Setup& setup) {
  const Entry* entry = find_route(setup.registry, exchange.path());
  if (entry == nullptr) {
    exchange.refuse(404, "Nothing is served here. MCP is at /mcp.");
    return false;
  }
  if (!entry->declared().is_public && !require_caller(exchange)) return false;
  if (!exchange.caller && exchange.body_size().value_or(kMaxBodyWithoutToken + 1) > kMaxBodyWithoutToken) {
    exchange.refuse(exchange.body_size() ? 413 : 411, "Without a token, a body has a Content-Length of at most 1 MiB.");
    return false;
  }
  exchange.route = entry->offer;
  return true;
}

void Routes::handle(Exchange& exchange) {
  if (!is_utf8(exchange.body())) return exchange.refuse(400, "The body is not UTF-8.");
  if (exchange.caller) {  // The body may have taken a while to come.
    exchange.caller = host_.state.tokens.refresh_caller(exchange.caller);
    if (!exchange.caller) return exchange.refuse(401, "This token has just been withdrawn.");
  }
  const auto request = std::make_shared<Request>(*this, exchange);
  {
    const std::lock_guard lock(mutex_);
    requests_.insert(request);
  }
  if (is_withdrawn(*request, *host_.setup())) request->cancellation().cancel();
  request->start();
  exchange.set_header("X-Content-Type-Options", "nosniff");
  if (!request->mailbox->deliver(exchange, [request] { request->cancellation().cancel(); })) return;
  try {
    if (!request->reply.failed) return respond_for_route(exchange, request->head.root(), request->reply);
  } catch (const Error& error) {
    log(LogLevel::error, cat(request->route->plugin, " gave a malformed response. ", error.what()));
  }
  exchange.refuse(500, "toolhost failed. Its log has the cause.");
}

bool Routes::is_withdrawn(const Request& request, const Setup& setup) {
  const Entry* entry = setup.registry.find(Kind::route, request.route->name);
  // After a reload, a request finishes on the old code, as a call does. A stream never would.
  if (entry == nullptr || (entry->offer != request.route && request.streams)) return true;
  const auto tool_name = request.tool_name.load();
  return request.caller && has_lost_access(host_, *request.caller, tool_name ? *tool_name : "");
}

std::set<std::shared_ptr<Routes::Request>> Routes::under_way() {
  const std::lock_guard lock(mutex_);
  return requests_;
}

void Routes::drop_withdrawn() {
  const auto setup = host_.setup();
  for (const auto& request : under_way()) {
    if (is_withdrawn(*request, *setup)) request->cancellation().cancel();
  }
}

void Routes::cancel_all() {
  for (const auto& request : under_way()) request->cancellation().cancel();
}

void Routes::follow_setup() {
  hosting::Cancellation never;
  for (Owner::Counts seen{{"setup", 0}};;) {
    seen = host_.feed.wait(seen, std::chrono::hours(24), never);
    try {
      drop_withdrawn();
    } catch (const Error& error) {
      log(LogLevel::error, error.what());
    }
  }
}

}  // namespace toolhost::http
