#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "core/base/clock.hpp"
#include "core/isolation/frame.hpp"
#include "hosting/invocation.hpp"

namespace toolhost::isolation {

/// A call that the child has. It ends when the last reference goes, so never under a request that still uses it.
struct RemoteCall {
  explicit RemoteCall(hosting::Invocation& local) : call(local) {}
  RemoteCall(const RemoteCall&) = delete;
  RemoteCall& operator=(const RemoteCall&) = delete;
  ~RemoteCall();

  hosting::Invocation& call;
  std::optional<hosting::Cancellation::Listener> on_cancel;
  Clock::time_point last_heard = Clock::now();
  int open_requests = 0;
};

/// The calls that have been sent to one child, or that wait in its socket for it to start.
class RemoteCalls {
 public:
  explicit RemoteCalls(std::shared_ptr<Outlet> to_child) : to_child_(std::move(to_child)) {}

  void send(std::string_view key, hosting::Stage stage, hosting::Invocation& call);
  /// Takes a `done` frame.
  void finish(const Frame& frame);
  /// Fails them all, and any that are sent later.
  void fail_all(const std::string& reason);

  /// Marks the call as waiting for the host, which is no hang. Null if it has ended.
  std::shared_ptr<RemoteCall> begin_request(uint64_t id);
  void end_request(RemoteCall& remote);
  /// Since when the quietest call has given no sign of life.
  Clock::time_point quiet_since() const;

 private:
  const std::shared_ptr<Outlet> to_child_;
  mutable std::mutex mutex_;
  std::unordered_map<uint64_t, std::shared_ptr<RemoteCall>> calls_;
  uint64_t last_id_ = 0;
  std::string failure_;
};

}  // namespace toolhost::isolation
