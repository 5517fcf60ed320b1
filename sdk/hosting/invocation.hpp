#pragma once

#include <toolhost/plugin.h>

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <toolhost/json.hpp>

#include "hosting/cancellation.hpp"
#include "hosting/reply.hpp"

struct th_call {};

namespace toolhost::hosting {

/// One run of a handler: what stands behind a th_call.
class Invocation : public th_call {
 public:
  Invocation() = default;
  Invocation(const Invocation&) = delete;
  Invocation& operator=(const Invocation&) = delete;
  virtual ~Invocation() = default;

  virtual Cancellation& cancellation() = 0;
  /// The reply is complete. This may destroy the invocation.
  virtual void done() = 0;

  void fail(std::string_view reason) {
    reply.fail(reason);
    done();
  }

  Json input;
  Reply reply;
};

enum class Stage : uint8_t { run, preview };

/// The code behind an offer, in this process or another.
class Handler {
 public:
  virtual ~Handler() = default;
  virtual bool has_preview() const = 0;
  /// Leads to call.done(), before it returns or later on any thread.
  virtual void start(Stage stage, Invocation& call) const = 0;
};

/// Unlike std::latch, it may be destroyed as soon as wait() returns.
class Latch {
 public:
  void open() {
    const std::lock_guard lock(mutex_);
    open_ = true;
    opened_.notify_one();
  }

  void wait() {
    std::unique_lock lock(mutex_);
    opened_.wait(lock, [this] { return open_; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable opened_;
  bool open_ = false;
};

/// An invocation that the thread which starts it waits for.
template <class Base>
class Awaited : public Base {
 public:
  using Base::Base;

  void run(const Handler& handler, Stage stage = Stage::run) {
    handler.start(stage, *this);
    latch_.wait();
  }

 private:
  void done() override { latch_.open(); }

  Latch latch_;
};

}  // namespace toolhost::hosting
