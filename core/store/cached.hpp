#pragma once

#include <memory>
#include <mutex>

#include "core/store/changes.hpp"

namespace toolhost {

/// Something read from the store, and read again once any process has changed its topic.
template <class Value>
class Cached {
 public:
  Cached(const Changes& changes, Topic topic) : changes_(changes), topic_(topic) {}

  template <class Load>
  std::shared_ptr<const Value> get(Load load) {
    const std::lock_guard lock(mutex_);
    const uint32_t count = changes_.count(topic_);
    if (!value_ || count != seen_ || changes_.is_detached()) {
      value_.reset();  // If `load` throws, the stale value must not be used again.
      value_ = std::make_shared<const Value>(load());
      seen_ = count;
    }
    return value_;
  }

  /// For a change that no process announces.
  void invalidate() {
    const std::lock_guard lock(mutex_);
    value_.reset();
  }

 private:
  const Changes& changes_;
  Topic topic_;
  std::mutex mutex_;
  std::shared_ptr<const Value> value_;
  uint32_t seen_ = 0;
};

}  // namespace toolhost
