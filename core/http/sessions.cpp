#include "core/http/sessions.hpp"

#include "core/base/crypto.hpp"

namespace toolhost::http {

std::string Sessions::open(std::shared_ptr<mcp::Session> session, std::shared_ptr<const Caller> caller, Ended& ended) {
  const std::lock_guard lock(mutex_);
  size_t count = 0;
  auto oldest = entries_.end();
  for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
    if (entry->second.caller->id != caller->id) continue;
    if (count++ == 0 || entry->second.last_use < oldest->second.last_use) oldest = entry;
  }
  if (count >= kMaxPerCaller) ended.push_back(entries_.extract(oldest).mapped().session);
  std::string id = random_hex(16);
  entries_.emplace(id, Entry{std::move(session), std::move(caller), ++uses_});
  return id;
}

std::shared_ptr<mcp::Session> Sessions::find(const std::string& id, const Caller& caller) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(id);
  if (found == entries_.end() || found->second.caller->token_hash != caller.token_hash) return nullptr;
  found->second.last_use = ++uses_;
  return found->second.session;
}

Sessions::Ended Sessions::remove(const std::function<bool(const mcp::Session&, const Caller&)>& chosen) {
  const std::lock_guard lock(mutex_);
  Ended ended;
  std::erase_if(entries_, [&](const auto& entry) {
    const bool ends = chosen(*entry.second.session, *entry.second.caller);
    if (ends) ended.push_back(entry.second.session);
    return ends;
  });
  return ended;
}

}  // namespace toolhost::http
