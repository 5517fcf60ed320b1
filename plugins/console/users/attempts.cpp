#include "users/attempts.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <toolhost/bytes.hpp>

namespace toolhost::console {
namespace {

constexpr size_t kMaxKeys = 10'000;

}  // namespace

std::chrono::seconds Attempts::take(const std::string& key) {
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  if (rested_at_.size() >= kMaxKeys) std::erase_if(rested_at_, [&](const auto& entry) { return entry.second <= now; });
  // Forgetting a key to make room would hand its attempts back.
  if (rested_at_.size() >= kMaxKeys && !rested_at_.contains(key)) return interval_;

  Clock::time_point& rested_at = rested_at_[key];
  const Clock::time_point later = std::max(rested_at, now) + interval_;
  const auto wait = later - now - (at_once_ * interval_);
  if (wait.count() > 0) return std::chrono::ceil<std::chrono::seconds>(wait);
  rested_at = later;
  return {};
}

void Attempts::give_back(const std::string& key) {
  const std::lock_guard lock(mutex_);
  if (const auto found = rested_at_.find(key); found != rested_at_.end()) found->second -= interval_;
}

std::string network_of(const std::string& address) {
  std::array<char, sizeof(in6_addr)> bytes{};
  const bool holds_ipv4 = address.contains('.');
  if (holds_ipv4 || inet_pton(AF_INET6, address.c_str(), bytes.data()) != 1) return address;
  return hex({bytes.data(), bytes.size() / 2});
}

}  // namespace toolhost::console
