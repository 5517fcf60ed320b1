#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "core/calls/host.hpp"
#include "core/mcp/session.hpp"

namespace toolhost::mcp {

/// The clients that hear when lists and resources change. Failures throw RpcError.
class Audience {
 public:
  /// A session that has shaken hands hears about the lists, for as long as it exists.
  void join(const std::shared_ptr<Session>& session, std::shared_ptr<const Caller> caller);
  void set_subscribed(const std::shared_ptr<Session>& session, std::string_view uri, bool subscribed);

  /// Serves subscriptions/listen, which stays open.
  void listen(const std::shared_ptr<Request>& request, const Setup& setup);
  /// Ends the listens that `chosen` picks: in silence if the client ended them, else with their result.
  void end_listens(const std::function<bool(const Request&)>& chosen, bool by_client);

  void announce(const News& news);
  /// For each client whose token has been edited: announces the lists that differ, and removes its subscriptions to
  /// resources that it can no longer read.
  void announce_access_changes(Host& host);

 private:
  struct Interest {
    bool covers(const News& news) const {
      return news.uri.empty() ? lists.contains(news.list) : uris.contains(news.uri);
    }
    std::set<Kind> lists;
    std::set<std::string, std::less<>> uris;
    std::shared_ptr<const Caller> caller;  // With the access that was last announced.

    /// Adopts the token's current access, and returns the subscribed lists that differ under it.
    std::vector<Kind> refresh_access(Tokens& tokens, const Setup& setup);
  };

  Interest& interest_of(const std::shared_ptr<Session>& session);

  std::mutex mutex_;
  std::map<std::weak_ptr<Session>, Interest, std::owner_less<>> sessions_;
  std::vector<std::pair<std::shared_ptr<Request>, Interest>> listens_;
};

}  // namespace toolhost::mcp
