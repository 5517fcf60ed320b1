// JSON-RPC: its errors, its messages, and where they go.
#pragma once

#include <string>
#include <string_view>
#include <toolhost/json.hpp>

namespace toolhost::mcp {

inline constexpr size_t kMaxMessageBytes = size_t{16} << 20U;

inline constexpr int kParseError = -32700;
inline constexpr int kInvalidRequest = -32600;
inline constexpr int kMethodNotFound = -32601;
inline constexpr int kInvalidParams = -32602;
inline constexpr int kInternalError = -32603;
inline constexpr int kResourceNotFound = -32002;
inline constexpr int kHeaderMismatch = -32020;
inline constexpr int kMissingCapability = -32021;
inline constexpr int kUnsupportedVersion = -32022;
inline constexpr int kUnavailable = 503;  // Ours: too busy, or stopping.

class RpcError : public Error {
 public:
  RpcError(int error_code, const std::string& message, int status = 200, JsonText details = {})
      : Error(message), code(error_code), http_status(status), data(std::move(details)) {}

  /// The whole response. An absent `id` is left out, since MCP has no null id.
  std::string response(const JsonText& id = {}) const;

  int code;
  int http_status;
  JsonText data;
};

RpcError message_too_large();

std::string notification(std::string_view method, const JsonText& params);

/// The id of a request that was refused as JSON, if it can be made out, so that the client is not left waiting.
JsonText salvage_id(std::string_view text);

/// Room for all that a request has beside its params.
inline constexpr size_t kEnvelopeBytes = 1024;
/// The id of a request that is too large to read, from how it starts and how it ends.
JsonText id_around_params(std::string_view start, std::string_view end);

/// The way back to a client, for one incoming message.
class Channel {
 public:
  virtual ~Channel() = default;
  /// Sends a notification or a request of ours. False if this channel cannot carry it.
  virtual bool send(std::string_view message) = 0;
  /// Called once for each incoming message. `response` is empty if there is none.
  virtual void finish(std::string_view response, int http_status) = 0;
};

}  // namespace toolhost::mcp
