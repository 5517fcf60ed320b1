#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <toolhost/ask.hpp>
#include <toolhost/audit.hpp>

#include "core/base/clock.hpp"
#include "core/store/caller.hpp"
#include "hosting/backend.hpp"

namespace toolhost {

/// The client at the other end of a call. This base stands for none: it hears nothing and can be asked nothing.
class Client {
 public:
  enum class Asked : uint8_t {
    no,
    unanswered,  // An earlier request of this call has asked, and the client returned no decision.
    now,         // The question is out, and the answer will come to the callback.
    by_retry,    // End the call. The question goes out in place of its result, and the answer comes with a new call.
  };

  virtual ~Client() = default;
  static Client& none();

  virtual ClientAbilities abilities() const { return {}; }
  virtual void progress(double /*done*/, std::optional<double> /*total*/, std::string_view /*message*/) {}
  virtual void log(std::string_view /*level*/, const JsonText& /*data*/) {}
  /// See th_client.ask. Throws Error.
  virtual JsonText ask(Json questions);

  /// Puts an approval to the client's user. `on_answer` gets an absent value if the client gives none.
  virtual Asked ask_approval(const std::string& /*id*/, const JsonText& /*question*/, bool /*may_retry*/,
                             const std::function<void(Json)>& /*on_answer*/) {
    return Asked::no;
  }
  /// The approval that was asked for needs no answer any more.
  virtual void drop_approval() {}
};

/// What a call shares with every preview, service and tool that is run on its behalf.
struct Origin {
  /// Clients give up after a minute.
  static constexpr seconds kAnswerTime{50};

  milliseconds time_left() const { return time_until(started.value_or(Clock::now()) + kAnswerTime); }

  const Caller* caller = nullptr;  // Null when a plugin acts on its own behalf.
  Client* client = &Client::none();
  hosting::Cancellation cancellation{};
  std::optional<Clock::time_point> started{};  // Left empty on the quickest path.
};

/// Every invocation that the core makes is one of these.
class CoreCall : public hosting::Invocation {
 public:
  /// The depth of a route or a command, whose tool calls are then a client's own and not nested ones.
  static constexpr int kEntrance = -1;

  explicit CoreCall(Origin& shared) : origin(shared) {}
  /// The functions that only a route's or a command's own call has. Throws Error.
  virtual JsonText serve_entrance(hosting::Operation operation, Json request);
  hosting::Cancellation& cancellation() override { return origin.cancellation; }

  Origin& origin;
  int depth = 0;                          // How many calls it is nested in.
  bool may_block = true;                  // False on a transport's thread.
  int64_t audit_id = 0;                   // Of its row, if it has one.
  std::optional<WorkResult> work_result;  // As its handler has set it.
  std::string previewed;                  // The identity that its preview gave.
  Fd watching;                            // Open while it counts as a watcher of approvals.
};

}  // namespace toolhost
