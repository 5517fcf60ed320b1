#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/mcp/session.hpp"

namespace toolhost::http {

/// The sessions of the handshake era. Each belongs to the token that opened it.
class Sessions {
 public:
  /// Many clients never end theirs. Past this, a caller's least recently used one makes way.
  static constexpr size_t kMaxPerCaller = 1000;

  using Ended = std::vector<std::shared_ptr<mcp::Session>>;

  /// Returns the new session's id, and adds to `ended` any that made way for it.
  std::string open(std::shared_ptr<mcp::Session> session, std::shared_ptr<const Caller> caller, Ended& ended);
  /// Null if it has ended, or is another caller's.
  std::shared_ptr<mcp::Session> find(const std::string& id, const Caller& caller);
  Ended remove(const std::function<bool(const mcp::Session&, const Caller&)>& chosen);

 private:
  struct Entry {
    std::shared_ptr<mcp::Session> session;
    std::shared_ptr<const Caller> caller;
    uint64_t last_use;
  };

  std::mutex mutex_;
  std::unordered_map<std::string, Entry> entries_;
  uint64_t uses_ = 0;
};

}  // namespace toolhost::http
