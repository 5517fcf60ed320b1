#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "core/mcp/rpc.hpp"
#include "core/mcp/terms.hpp"
#include "core/store/caller.hpp"

namespace toolhost::mcp {

class Session;

/// The HTTP headers that repeat parts of a message.
struct RoutingHeaders {
  std::optional<std::string> version, method, name;
};

/// One incoming message, and the means to answer it. Only its first answer counts.
class Request {
 public:
  enum class Shape : uint8_t { request, notification, response, batch, malformed };

  /// `routing` is empty on stdio.
  Request(std::string_view text, std::shared_ptr<Channel> way_back, std::optional<RoutingHeaders> routing = {});

  /// Becomes the next message of the same client, in the same memory. Nothing else may hold it.
  void take(std::string_view text);

  /// Responds with the result whose members `append(std::string&)` writes.
  template <class Append>
  void respond_with(size_t size_hint, Append append) {
    open_response(size_hint);
    append(response_);
    close_response("complete", {});
  }
  /// `result_meta` is added to a stateless result's _meta.
  void respond(const JsonText& result, std::string_view result_type = "complete", const JsonText& result_meta = {});
  void fail(const RpcError& error);
  /// Ends the exchange without a response, as for a notification or a cancelled request.
  void drop() { finish({}, 202); }
  /// Sends a message ahead of the response. False if there is no way to.
  bool send(std::string_view text) { return !answered_ && channel->send(text); }

  bool has_id(Json other) const { return id.type() == other.type() && id.text() == other.text(); }
  Json message() const { return document_.root(); }

  Shape shape = Shape::malformed;
  std::optional<RpcError> fault;  // Why it is malformed.
  Json id, params, meta;
  std::string_view method;
  bool stateless = false;

  const std::shared_ptr<Channel> channel;
  const std::optional<RoutingHeaders> headers;
  std::shared_ptr<Session> session;
  std::shared_ptr<const Caller> caller;
  Terms terms;

 private:
  void read(Json root);
  void open_response(size_t size_hint);
  void close_response(std::string_view result_type, const JsonText& result_meta);
  void finish(std::string_view response, int http_status);

  JsonDocument document_;
  std::string response_;
  std::atomic<bool> answered_ = false;
};

/// {name, version}
const JsonText& server_info();

}  // namespace toolhost::mcp
