#pragma once

#include <functional>
#include <memory>

#include "core/calls/host.hpp"
#include "core/mcp/audience.hpp"
#include "core/mcp/ledger.hpp"
#include "core/mcp/session.hpp"

namespace toolhost::mcp {

/// MCP in all its revisions, for any transport.
class Server {
 public:
  using Choice = std::function<bool(const Request&)>;

  explicit Server(Host& host);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() { host_.on_news(nullptr); }

  /// Takes a message whose session is set. Without a caller, it comes from stdio. This never waits: whatever
  /// takes time is answered later, from another thread.
  void receive(const std::shared_ptr<Request>& request, const Setup& setup);

  /// Ends the calls and listens that `chosen` picks. They are answered with `error`, if there is one.
  void cancel(const Choice& chosen, const RpcError* error = nullptr);
  /// Ends the listens of a client that will send nothing more.
  void end_listens() {
    audience_.end_listens([](const Request&) { return true; }, false);
  }
  /// Sends list_changed to the clients whose token has been edited.
  void announce_access_changes() { audience_.announce_access_changes(host_); }
  /// Cancels everything, and gives the handlers a moment to end.
  void stop(milliseconds patience);

  const Host& host() const { return host_; }
  void await_room() { ledger_.await_room(); }

 private:
  void take_notification(const Request& request);
  void serve(const std::shared_ptr<Request>& request, const Setup& setup);
  JsonText serve_handshake_method(const Setup& setup, Request& request);

  Host& host_;
  Ledger ledger_;
  Audience audience_;
};

}  // namespace toolhost::mcp
