#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace toolhost::processes {

/// Takes a command's own secrets out of one stream, before any of it is kept.
///
/// The whole word around a secret goes with it. A caller may choose the secret, and could otherwise break up a stored
/// one so that the host no longer recognises the rest.
class Concealer {
 public:
  Concealer() = default;
  explicit Concealer(std::vector<std::string> secrets) : secrets_(std::move(secrets)) { std::erase(secrets_, ""); }

  bool has_secrets() const { return !secrets_.empty(); }

  /// What can be shown so far. An unfinished word, or what may be the start of a secret, waits for more.
  std::string add(std::string_view bytes) {
    held_ += bytes;
    hidden_.resize(held_.size());
    mark_secrets();
    const size_t certain = start_of_unfinished_secret();
    size_t end = certain;
    while (end > 0 && is_in_word(end - 1)) --end;
    return release(certain - end > kLongestWord ? certain : end);
  }

  /// What was still waiting when the stream ended.
  std::string finish() { return release(held_.size()); }

 private:
  static constexpr size_t kLongestWord = 16384;
  static constexpr std::string_view kBetweenWords = " \t\r\n\"'";

  bool is_in_word(size_t at) const { return hidden_[at] != 0 || !kBetweenWords.contains(held_[at]); }

  void mark_secrets() {
    for (const std::string& secret : secrets_) {
      for (size_t at = held_.find(secret); at != std::string::npos; at = held_.find(secret, at + 1)) {
        hidden_.replace(at, secret.size(), secret.size(), 1);
      }
    }
  }

  size_t start_of_unfinished_secret() const {
    const std::string_view held = held_;
    size_t start = held.size();
    for (const std::string& secret : secrets_) {
      for (size_t at = held.size() - std::min(held.size(), secret.size() - 1); at < start; ++at) {
        if (secret.starts_with(held.substr(at))) start = at;
      }
    }
    return start;
  }

  std::string release(size_t count) {
    std::string shown;
    for (size_t start = 0, end = 0; start < count; start = end) {
      while (end < count && is_in_word(end)) ++end;
      end = std::max(end, start + 1);
      const bool is_secret = std::string_view(hidden_).substr(start, end - start).contains('\1');
      shown += is_secret ? "********" : std::string_view(held_).substr(start, end - start);
    }
    held_.erase(0, count);
    hidden_.erase(0, count);
    return shown;
  }

  std::vector<std::string> secrets_;
  std::string held_;
  std::string hidden_;  // For each byte that is held, 1 if it belongs to a secret.
};

}  // namespace toolhost::processes
