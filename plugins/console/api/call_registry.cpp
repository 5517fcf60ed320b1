#include "api/call_registry.hpp"

#include <algorithm>

namespace toolhost::console {
namespace {

/// For each user. Beyond it, the oldest result is discarded; the audit log keeps its outcome.
constexpr ptrdiff_t kMaxStoredResults = 20;

JsonText make_error_result(std::string_view message) {
  return json_object(
      {{"isError", true}, {"content", json_array({json_object({{"type", "text"}, {"text", message}})})}});
}

bool is_waiting_for_approval(const Owner& owner, std::string_view tag) {
  const JsonDocument list = owner.approvals();
  for (const Json approval : list["approvals"].items()) {
    if (approval["tag"].string() == tag) return true;
  }
  return false;
}

}  // namespace

CallRegistry::Entry::Entry(const Context& context, const Visit& visit, PageCall page_call, bool detached)
    : signed_in{visit.user, visit.session},
      call(std::move(page_call)),
      is_detached(detached),
      actor(context.plugin, {visit.user.caller(), visit.user.role, call.tag}, detached ? nullptr : &visit.call) {
  if (detached) finished.emplace();
}

CallRegistry::~CallRegistry() {
  std::unique_lock lock(mutex_);
  const auto entries = entries_;
  lock.unlock();
  for (const auto& entry : entries) entry->actor.end();
  threads_.clear();
}

JsonText CallRegistry::run_attached(const Visit& visit, PageCall call) {
  const auto entry = add_entry(visit, std::move(call), false);
  try {
    JsonText result = entry->actor.call_tool(entry->call.tool_name, entry->call.arguments).root();
    remove_entry(entry);
    return result;
  } catch (...) {
    remove_entry(entry);
    throw;
  }
}

JsonText CallRegistry::run_detached(const Visit& visit, PageCall call) {
  const auto entry = add_entry(visit, std::move(call), true);
  const auto run_call = [this, entry] {
    try {
      store_result(*entry, entry->actor.call_tool(entry->call.tool_name, entry->call.arguments).root());
    } catch (const std::exception& error) {
      store_result(*entry, make_error_result(error.what()));
    }
    entry->actor.end();  // Releases its share of the limit on concurrent calls.
  };
  std::unique_lock lock(mutex_);
  threads_.remove_if(
      [](const auto& thread) { return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
  try {
    threads_.push_back(std::async(std::launch::async, run_call));
  } catch (const std::system_error& error) {
    entries_.remove(entry);
    throw Error(cat("Nothing has run: cannot start a thread. ", error.what()));
  }
  lock.unlock();

  wait_readable({visit.call.cancel_fd(), entry->finished->fd()});
  lock.lock();
  entry->finished.reset();
  entry->is_disconnected = visit.call.cancelled();
  if (entry->is_disconnected) throw Refusal(503, "The request has ended before the call's result.");
  entries_.remove(entry);
  return entry->result;
}

JsonText CallRegistry::list_detached(const User& user) const {
  JsonText list = json_array();
  const std::lock_guard lock(mutex_);
  for (const auto& entry : entries_) {
    if (!entry->is_detached || entry->signed_in.user.account != user.account) continue;
    list.push(json_object({{"tag", entry->call.tag},
                           {"title", entry->call.title},
                           {"disconnected", entry->is_disconnected},
                           {"result", entry->result}}));
  }
  return list;
}

bool CallRegistry::cancel_call(const User& user, std::string_view tag) {
  bool found = false;
  const std::lock_guard lock(mutex_);
  for (const auto& entry : entries_) {
    if (entry->signed_in.user.account != user.account || entry->call.tag != tag || !entry->result.absent()) continue;
    entry->actor.end();
    found = true;
  }
  return found;
}

void CallRegistry::dismiss_result(const User& user, std::string_view tag) {
  const std::lock_guard lock(mutex_);
  entries_.remove_if([&](const auto& entry) {
    return entry->signed_in.user.account == user.account && entry->call.tag == tag && !entry->result.absent();
  });
}

void CallRegistry::cancel_unauthorized_calls() {
  const std::lock_guard lock(mutex_);
  for (const auto& entry : entries_) {
    if (entry->result.absent() && !is_authorized(*entry)) entry->actor.end();
  }
}

std::shared_ptr<CallRegistry::Entry> CallRegistry::add_entry(const Visit& visit, PageCall call, bool detached) {
  auto entry = std::make_shared<Entry>(context_, visit, std::move(call), detached);
  const auto is_duplicate = [&](const auto& other) {
    return other->is_detached && other->result.absent() && other->signed_in.user.account == visit.user.account &&
           other->call.tool_name == entry->call.tool_name && other->call.arguments == entry->call.arguments;
  };
  const std::lock_guard lock(mutex_);
  if (detached && std::ranges::any_of(entries_, is_duplicate))
    throw Refusal(409, cat(entry->call.title, " is already running. Wait for it to end, or stop it."));
  // Under the lock, so that cancel_unauthorized_calls cannot miss a call whose session has just ended.
  if (!context_.accounts.still_holds(visit)) entry->actor.end();
  entries_.push_back(entry);
  return entry;
}

void CallRegistry::remove_entry(const std::shared_ptr<Entry>& entry) {
  const std::lock_guard lock(mutex_);
  entries_.remove(entry);
}

void CallRegistry::store_result(Entry& entry, JsonText result) {
  const auto is_stored_result = [&](const auto& other) {
    return other->is_disconnected && !other->result.absent() &&
           other->signed_in.user.account == entry.signed_in.user.account;
  };
  const std::lock_guard lock(mutex_);
  if (std::ranges::count_if(entries_, is_stored_result) >= kMaxStoredResults)
    entries_.erase(std::ranges::find_if(entries_, is_stored_result));
  entry.result = std::move(result);
  if (entry.finished) entry.finished->set();
}

bool CallRegistry::is_authorized(const Entry& entry) const {
  if (context_.accounts.still_holds(entry.signed_in)) return true;
  const User& original = entry.signed_in.user;
  const std::optional<User> current = context_.accounts.find(original.name);
  return entry.is_detached && current && current->account == original.account && current->role == original.role &&
         !is_waiting_for_approval(context_.owner, entry.call.tag);
}

}  // namespace toolhost::console
