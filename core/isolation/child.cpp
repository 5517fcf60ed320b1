#include "core/isolation/child.hpp"

#include <fcntl.h>

#include <future>
#include <map>
#include <thread>
#include <toolhost/text.hpp>
#include <unordered_map>

#include "core/base/clock.hpp"
#include "core/base/process.hpp"
#include "core/base/workers.hpp"
#include "core/isolation/frame.hpp"
#include "core/loader/library.hpp"

namespace toolhost::isolation {
namespace {

constexpr size_t kReadBytes = size_t{128} << 10U;

/// Stands in for the core, to which it passes everything that the plugin asks.
class Child : public hosting::Backend {
 public:
  [[noreturn]] void run() {
    std::thread([this] { read_answers(); }).detach();
    std::unique_ptr<Runtime> runtime;
    try {
      runtime = load_library(Fd(kLibraryCopy), *this);
      const Identity identity = runtime->start();
      send_frame(*outlet_, {.type = FrameType::started, .key = identity.name, .body = identity.version});
      serve();
    } catch (const std::exception& error) {
      send_frame(*outlet_, {.type = FrameType::started, .detail = 1, .body = error.what()});
      exit_now(1);
    }
    wind_down();
    runtime.reset();
    exit_now(0);
  }

 private:
  struct Offered {
    std::unique_ptr<hosting::Handler> handler;
    bool non_blocking;
  };

  struct Call : hosting::Invocation {
    Call(Child& owner, uint64_t number) : child(owner), id(number) {}
    hosting::Cancellation& cancellation() override { return cancelled; }
    void done() override { child.finish(*this); }

    Child& child;
    uint64_t id;
    JsonDocument document;
    std::shared_ptr<const Offered> offered;
    hosting::Cancellation cancelled;
  };

  void serve() {
    for (Inlet inlet(kReadBytes); inlet.read_from(kMainSocket);) {
      const Outlet::Batch batch;
      while (const auto frame = take_frame(inlet)) {
        if (frame->type == FrameType::stop) return;
        if (frame->type == FrameType::invoke) invoke(*frame);
        if (frame->type == FrameType::cancel) cancel(frame->call);
      }
    }
  }

  void invoke(const Frame& frame) {
    const auto call = std::make_shared<Call>(*this, frame.call);
    call->document.parse(frame.body);
    call->input = call->document.root();
    {
      const std::lock_guard lock(mutex_);
      calls_.emplace(call->id, call);
      if (const auto found = offers_.find(frame.key); found != offers_.end()) call->offered = found->second;
    }
    if (!call->offered) return call->fail("The plugin no longer offers this.");
    const auto start = [call, stage = static_cast<hosting::Stage>(frame.detail)] {
      call->offered->handler->start(stage, *call);
    };
    if (call->offered->non_blocking) return start();
    Outlet::flush_batch();  // Finished replies should not be lost if this call crashes.
    run_on_worker(start);
  }

  void cancel(uint64_t id) {
    const std::lock_guard lock(mutex_);
    if (const auto found = calls_.find(id); found != calls_.end()) found->second->cancelled.cancel();
  }

  void finish(Call& call) {
    send_frame(*outlet_,
               {.type = FrameType::done, .call = call.id, .detail = call.reply.failed, .body = call.reply.packed});
    std::unique_lock lock(mutex_);
    const auto finished = calls_.extract(call.id);
    if (calls_.empty()) idle_.notify_one();
    lock.unlock();
  }

  void wind_down() {
    std::unique_lock lock(mutex_);
    for (const auto& [id, call] : calls_) call->cancelled.cancel();
    idle_.wait(lock, [this] { return calls_.empty(); });
    const auto released = std::move(offers_);
    lock.unlock();
    // A worker may still be on its way out of a handler.
    for (const auto& [key, offered] : released) {
      while (offered.use_count() > 1) std::this_thread::yield();
    }
  }

  /// Also the guard against outliving toolhost, even with the main thread stuck in the plugin.
  [[noreturn]] void read_answers() {
    for (Inlet inlet(kReadBytes); inlet.read_from(kAnswerSocket);) {
      while (const auto frame = take_frame(inlet)) {
        const std::lock_guard lock(mutex_);
        auto waiting = questions_.extract(frame->id);
        if (waiting) waiting.mapped().set_value({frame->detail != 0, std::string(frame->body)});
      }
    }
    std::this_thread::sleep_for(seconds(1));
    exit_now(1);
  }

  std::string ask(Frame frame) {
    std::unique_lock lock(mutex_);
    frame.id = ++last_question_;
    auto answer = questions_[frame.id].get_future();
    lock.unlock();
    send_frame(*outlet_, frame);
    Outlet::flush_batch();
    auto [failed, text] = answer.get();
    if (failed) throw Error(text);
    return std::move(text);
  }

  std::shared_ptr<const Offered> exchange_offer(const std::string& key, std::shared_ptr<const Offered> next) {
    const std::lock_guard lock(mutex_);
    offers_[key].swap(next);
    if (!offers_[key]) offers_.erase(key);
    return next;
  }

  void offer(std::string_view kind, Json declaration, std::unique_ptr<hosting::Handler> handler) override {
    const std::string key = offer_key(kind, declaration["name"].string());
    const bool has_preview = handler->has_preview();
    // In place first, since a call may come before the answer does.
    const auto previous = exchange_offer(
        key, std::make_shared<const Offered>(Offered{std::move(handler), declaration["non_blocking"].is_true()}));
    try {
      ask({.type = FrameType::offer, .detail = has_preview, .key = kind, .body = JsonText(declaration).str()});
    } catch (const Error&) {
      exchange_offer(key, previous);
      throw;
    }
  }

  void withdraw(std::string_view kind, std::string_view name) override {
    ask({.type = FrameType::withdraw, .key = kind, .body = name});
    exchange_offer(offer_key(kind, name), nullptr);
  }

  void log(int32_t level, std::string_view text) override {
    send_frame(*outlet_, {.type = FrameType::log, .detail = static_cast<uint8_t>(level), .body = text});
    Outlet::flush_batch();  // The last line before a crash is the one that matters.
  }

  JsonText request(hosting::Operation operation, hosting::Invocation* call, Json input) override {
    return JsonText::raw(ask({.type = FrameType::request,
                              .call = call != nullptr ? static_cast<Call*>(call)->id : 0,
                              .detail = static_cast<uint8_t>(operation),
                              .body = JsonText(input).str()}));
  }

  const std::shared_ptr<Outlet> outlet_ = std::make_shared<Outlet>(Fd(kMainSocket), Outlet::WhenFull::wait);
  std::mutex mutex_;
  std::condition_variable idle_;
  std::map<std::string, std::shared_ptr<const Offered>, std::less<>> offers_;
  std::unordered_map<uint64_t, std::shared_ptr<Call>> calls_;
  std::map<uint64_t, std::promise<std::pair<bool, std::string>>> questions_;
  uint64_t last_question_ = 0;
};

}  // namespace

void run_child() {
  for (const int fd : {kMainSocket, kAnswerSocket, kLibraryCopy}) fcntl(fd, F_SETFD, FD_CLOEXEC);
  Child().run();
}

}  // namespace toolhost::isolation
