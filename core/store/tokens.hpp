#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/store/cached.hpp"
#include "core/store/caller.hpp"
#include "core/store/database.hpp"

namespace toolhost {

struct Token {
  std::string name;
  Access access;
  int64_t created = 0;
};

/// Bearer tokens. Only their hashes are stored. Failures throw Error.
class Tokens {
 public:
  Tokens(Database& database, Changes& changes)
      : database_(database), changes_(changes), callers_(changes, Topic::tokens) {}

  /// Returns the token's text, which nothing can recover later.
  std::string create(const std::string& name, const Access& access);
  void update(const std::string& name, const Access& access);
  std::string regenerate(const std::string& name);
  /// Its approvals go with it. A new token of that name is another caller.
  void revoke(const std::string& name);
  std::vector<Token> list();
  JsonText json();

  /// Null for a text that is no current token.
  std::shared_ptr<const Caller> authenticate(std::string_view text);
  /// The holder of the token of `caller`, with its current access. Null once the token is regenerated or revoked.
  std::shared_ptr<const Caller> find_current(const Caller& caller);
  /// Whether its token was regenerated or revoked. True for every caller while the state directory is detached.
  bool is_revoked(const Caller& caller);
  /// As find_current, but a caller without a token is returned unchanged.
  std::shared_ptr<const Caller> refresh_caller(const std::shared_ptr<const Caller>& caller);
  /// Whether an elicitation answer from `caller` counts as a person's, by its token's current access.
  bool can_approve(const Caller& caller);

  /// A token for an attended caller, which this process alone knows, until it is recalled.
  std::string lend(Caller caller);
  void recall(std::string_view text);
  std::shared_ptr<const Caller> authenticate_lent(std::string_view text);

 private:
  std::shared_ptr<const Caller> find(const std::string& hash);
  std::shared_ptr<const Caller> find_lent(const std::string& hash);
  void finish_change(bool found, const std::string& name);

  Database& database_;
  Changes& changes_;
  Cached<std::map<std::string, std::shared_ptr<const Caller>>> callers_;
  std::mutex lent_mutex_;
  std::map<std::string, std::shared_ptr<const Caller>> lent_;
};

}  // namespace toolhost
