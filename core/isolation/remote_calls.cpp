#include "core/isolation/remote_calls.hpp"

#include <algorithm>

namespace toolhost::isolation {

RemoteCall::~RemoteCall() {
  on_cancel.reset();
  call.done();
}

void RemoteCalls::send(std::string_view key, hosting::Stage stage, hosting::Invocation& call) {
  const auto remote = std::make_shared<RemoteCall>(call);
  std::unique_lock lock(mutex_);
  if (!failure_.empty()) return call.reply.fail(failure_);
  const uint64_t id = ++last_id_;
  calls_.emplace(id, remote);
  lock.unlock();
  send_frame(*to_child_, {.type = FrameType::invoke,
                          .call = id,
                          .detail = static_cast<uint8_t>(stage),
                          .key = key,
                          .body = call.input.text()});
  remote->on_cancel.emplace(call.cancellation(),
                            [outlet = to_child_, id] { send_frame(*outlet, {.type = FrameType::cancel, .call = id}); });
}

void RemoteCalls::finish(const Frame& frame) {
  std::unique_lock lock(mutex_);
  const auto finished = calls_.extract(frame.call);
  lock.unlock();
  if (!finished) return;
  hosting::Reply& reply = finished.mapped()->call.reply;
  reply.failed = frame.detail != 0;
  reply.packed = frame.body;
}

void RemoteCalls::fail_all(const std::string& reason) {
  std::unordered_map<uint64_t, std::shared_ptr<RemoteCall>> failed;  // They end after the lock is released.
  const std::lock_guard lock(mutex_);
  failure_ = reason;
  failed.swap(calls_);
  for (const auto& [id, remote] : failed) {
    remote->call.reply.fail(reason);
    // Otherwise a question to the user, or a service, would keep the failed call open.
    if (remote->open_requests > 0) remote->call.cancellation().cancel();
  }
}

std::shared_ptr<RemoteCall> RemoteCalls::begin_request(uint64_t id) {
  const std::lock_guard lock(mutex_);
  const auto found = calls_.find(id);
  if (found == calls_.end()) return nullptr;
  ++found->second->open_requests;
  return found->second;
}

void RemoteCalls::end_request(RemoteCall& remote) {
  const std::lock_guard lock(mutex_);
  --remote.open_requests;
  remote.last_heard = Clock::now();
}

Clock::time_point RemoteCalls::quiet_since() const {
  const std::lock_guard lock(mutex_);
  Clock::time_point earliest = Clock::now();
  for (const auto& [id, remote] : calls_) {
    if (remote->open_requests == 0) earliest = std::min(earliest, remote->last_heard);
  }
  return earliest;
}

}  // namespace toolhost::isolation
