#include "core/base/outlet.hpp"

#include <sys/socket.h>

#include <algorithm>

#include "core/base/workers.hpp"

namespace toolhost {
namespace {

constexpr size_t kBatchBytes = size_t{64} << 10U;  // What a pipe holds.
constexpr size_t kMaxQueuedBytes = size_t{4} << 20U;

thread_local Outlet::Batch* current_batch = nullptr;

}  // namespace

Outlet::Batch::Batch() { current_batch = this; }

Outlet::Batch::~Batch() {
  flush_batch();
  current_batch = nullptr;
}

void Outlet::flush_batch() {
  if (current_batch == nullptr) return;
  for (const auto& outlet : current_batch->held_) {
    std::unique_lock lock(outlet->mutex_);
    outlet->flush(lock);
  }
  current_batch->held_.clear();
}

void Outlet::send(std::initializer_list<std::string_view> pieces) {
  std::unique_lock lock(mutex_);
  if (when_full_ == WhenFull::wait)
    written_.wait(lock, [this] { return !writing_ || queued_.size() < kMaxQueuedBytes; });
  if (broken_) return;
  for (const std::string_view piece : pieces) queued_ += piece;
  if (current_batch == nullptr || queued_.size() >= kBatchBytes) return flush(lock);
  auto& held = current_batch->held_;
  if (std::ranges::none_of(held, [this](const auto& outlet) { return outlet.get() == this; })) {
    held.push_back(shared_from_this());
  }
}

void Outlet::drain() {
  std::unique_lock lock(mutex_);
  flush(lock);
  written_.wait(lock, [this] { return !writing_; });
}

void Outlet::flush(std::unique_lock<std::mutex>& lock) {
  if (writing_) return;  // That thread takes ours along.
  writing_ = true;
  write_out(lock, when_full_ == WhenFull::wait);
}

void Outlet::write_out(std::unique_lock<std::mutex>& lock, bool may_wait) {
  while (!broken_ && !(leaving_.empty() && queued_.empty())) {
    if (leaving_.empty()) leaving_.swap(queued_);
    lock.unlock();
    bool failed = false;
    if (may_wait) {
      failed = !write_all(fd(), leaving_);
      leaving_.clear();
    } else {
      const ssize_t sent = ::send(fd(), leaving_.data(), leaving_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
      leaving_.erase(0, static_cast<size_t>(std::max<ssize_t>(sent, 0)));
    }
    if (!leaving_.empty()) {
      return run_on_worker([self = shared_from_this()] {
        std::unique_lock relocked(self->mutex_);
        self->write_out(relocked, true);
      });
    }
    if (leaving_.capacity() > kMaxQueuedBytes) leaving_.shrink_to_fit();
    lock.lock();
    broken_ = failed;
    written_.notify_all();
  }
  writing_ = false;
  written_.notify_all();
}

}  // namespace toolhost
