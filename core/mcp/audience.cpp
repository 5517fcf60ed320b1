#include "core/mcp/audience.hpp"

#include <algorithm>
#include <array>

#include "core/calls/discovery.hpp"
#include "core/mcp/lists.hpp"
#include "core/mcp/stateless.hpp"

namespace toolhost::mcp {
namespace {

constexpr size_t kMaxSubscriptions = 1000;
constexpr size_t kMaxUriBytes = 4096;
constexpr size_t kMaxListens = 1024;

constexpr std::array<std::pair<Kind, std::string_view>, 3> kListKeys{
    {{Kind::tool, "toolsListChanged"}, {Kind::prompt, "promptsListChanged"}, {Kind::resource, "resourcesListChanged"}}};

void check_limits(size_t count, std::string_view uri) {
  if (count > kMaxSubscriptions || uri.size() > kMaxUriBytes) {
    throw RpcError(kInvalidParams,
                   cat("A client can subscribe to ", kMaxSubscriptions, " URIs of up to ", kMaxUriBytes, " bytes."));
  }
}

JsonText subscription_meta(const Request& listen) { return json_object({{kSubscriptionKey, listen.id}}); }

std::string message_for(const News& news, const JsonText& meta) {
  return notification(news.uri.empty() ? cat("notifications/", name_of(news.list), "s/list_changed")
                                       : "notifications/resources/updated",
                      json_object({{"uri", unless_empty(news.uri)}, {"_meta", meta}}));
}

}  // namespace

Audience::Interest& Audience::interest_of(const std::shared_ptr<Session>& session) {
  std::erase_if(sessions_, [](const auto& member) { return member.first.expired(); });
  return sessions_[session];
}

void Audience::join(const std::shared_ptr<Session>& session, std::shared_ptr<const Caller> caller) {
  const std::lock_guard lock(mutex_);
  Interest& interest = interest_of(session);
  interest.lists = {Kind::tool, Kind::prompt, Kind::resource};
  interest.caller = std::move(caller);
}

void Audience::set_subscribed(const std::shared_ptr<Session>& session, std::string_view uri, bool subscribed) {
  const std::lock_guard lock(mutex_);
  auto& uris = interest_of(session).uris;
  uris.erase(std::string(uri));
  if (!subscribed) return;
  check_limits(uris.size() + 1, uri);
  uris.emplace(uri);
}

void Audience::listen(const std::shared_ptr<Request>& request, const Setup& setup) {
  const Json wanted = request->params["notifications"];
  if (!wanted.is_object())
    throw RpcError(kInvalidParams, R"("notifications" must be an object that says what to send.)");
  Interest interest;
  interest.caller = request->caller;
  JsonText granted = json_object();
  for (const auto& [kind, key] : kListKeys) {
    if (!wanted[key].is_true()) continue;
    interest.lists.insert(kind);
    granted.add(key, true);
  }
  for (size_t count = 0; const Json uri : wanted["resourceSubscriptions"].items()) {
    check_limits(++count, uri.string());
    if (find_resource(setup, *request->caller, uri.string()).entry != nullptr) interest.uris.emplace(uri.string());
  }
  if (!interest.uris.empty()) {
    granted.add("resourceSubscriptions", std::vector<std::string>(interest.uris.begin(), interest.uris.end()));
  }

  const std::lock_guard lock(mutex_);
  // On HTTP a listen is a request under way, and those have a limit that is shared out fairly.
  if (!request->headers && listens_.size() >= kMaxListens)
    throw RpcError(kUnavailable, cat(kMaxListens, " listens are open already. End one first."), 503);
  if (!request->send(notification("notifications/subscriptions/acknowledged",
                                  json_object({{"notifications", granted}, {"_meta", subscription_meta(*request)}})))) {
    throw RpcError(kInvalidRequest, "To listen, accept text/event-stream.", 406);
  }
  listens_.emplace_back(request, std::move(interest));
}

void Audience::end_listens(const std::function<bool(const Request&)>& chosen, bool by_client) {
  const std::lock_guard lock(mutex_);
  std::erase_if(listens_, [&](const auto& listen) {
    Request& request = *listen.first;
    if (!chosen(request)) return false;
    if (by_client) request.drop();
    request.respond(json_object(), "complete", subscription_meta(request));
    return true;
  });
}

void Audience::announce(const News& news) {
  const std::lock_guard lock(mutex_);
  for (const auto& [member, interest] : sessions_) {
    const auto session = interest.covers(news) ? member.lock() : nullptr;
    if (const auto stream = session ? session->stream() : nullptr) stream->send(message_for(news, {}));
  }
  for (const auto& [request, interest] : listens_) {
    if (interest.covers(news)) request->send(message_for(news, subscription_meta(*request)));
  }
}

std::vector<Kind> Audience::Interest::refresh_access(Tokens& tokens, const Setup& setup) {
  const auto current = caller ? tokens.refresh_caller(caller) : nullptr;
  if (!current || current->access == caller->access) return {};
  const auto previous = std::exchange(caller, current);
  std::erase_if(uris, [&](const std::string& uri) { return find_resource(setup, *current, uri).entry == nullptr; });
  std::vector<Kind> changed;
  for (const Kind kind : lists) {
    if (visible(setup, *previous, kind) != visible(setup, *current, kind)) changed.push_back(kind);
  }
  return changed;
}

void Audience::announce_access_changes(Host& host) {
  const auto setup = host.setup();
  const std::lock_guard lock(mutex_);
  for (auto& [member, interest] : sessions_) {
    for (const Kind kind : interest.refresh_access(host.state.tokens, *setup)) {
      const auto session = member.lock();
      if (const auto stream = session ? session->stream() : nullptr) stream->send(message_for({kind}, {}));
    }
  }
  for (auto& [request, interest] : listens_) {
    for (const Kind kind : interest.refresh_access(host.state.tokens, *setup))
      request->send(message_for({kind}, subscription_meta(*request)));
  }
}

}  // namespace toolhost::mcp
