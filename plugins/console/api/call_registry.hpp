// The tool calls that console users have in flight, and the results that their pages have not received.
#pragma once

#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <toolhost/actor.hpp>
#include <toolhost/posix.hpp>

#include "api/api.hpp"

namespace toolhost::console {

struct PageCall {
  std::string tag;    // Chosen by the page, which finds the call's approval by it.
  std::string title;  // What the page calls it after a reload.
  std::string tool_name;
  JsonText arguments;
};

class CallRegistry {
 public:
  explicit CallRegistry(const Context& context) : context_(context) {}
  CallRegistry(const CallRegistry&) = delete;
  CallRegistry& operator=(const CallRegistry&) = delete;
  /// Cancels the detached calls, and joins their threads.
  ~CallRegistry();

  /// Runs `call`, and cancels it if the HTTP request ends first. Returns an MCP tool result.
  JsonText run_attached(const Visit& visit, PageCall call);
  /// Runs `call` on its own thread. If the HTTP request ends first, the call continues and list_detached reports it.
  /// Throws Refusal (409) while the user has a detached call with the same tool and arguments in flight.
  JsonText run_detached(const Visit& visit, PageCall call);

  /// [{tag, title, disconnected, result}], oldest first. `result` is absent while the call is in flight.
  JsonText list_detached(const User& user) const;
  /// Cancels the user's in-flight calls with this `tag`. False if there is none.
  bool cancel_call(const User& user, std::string_view tag);
  /// Discards the stored result of the user's call with this `tag`.
  void dismiss_result(const User& user, std::string_view tag);
  /// Cancels the calls whose user was removed or has another role. The end of a session cancels its attached calls,
  /// and those of its detached calls that wait for approval.
  void cancel_unauthorized_calls();

 private:
  struct Entry {
    Entry(const Context& context, const Visit& visit, PageCall page_call, bool detached);

    const SignedIn signed_in;
    const PageCall call;
    const bool is_detached;
    const Actor actor;
    std::optional<Event> finished;  // Of a detached call, until its HTTP request ends.
    // Guarded by mutex_.
    bool is_disconnected = false;
    JsonText result;
  };

  std::shared_ptr<Entry> add_entry(const Visit& visit, PageCall call, bool detached);
  void remove_entry(const std::shared_ptr<Entry>& entry);
  void store_result(Entry& entry, JsonText result);
  bool is_authorized(const Entry& entry) const;

  const Context& context_;
  mutable std::mutex mutex_;
  std::list<std::shared_ptr<Entry>> entries_;
  std::list<std::future<void>> threads_;
};

}  // namespace toolhost::console
