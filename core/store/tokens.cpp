#include "core/store/tokens.hpp"

#include "core/base/crypto.hpp"
#include "hosting/declaration.hpp"

namespace toolhost {
namespace {

/// 256 random bits cannot be guessed from a fast hash, so none slower is needed.
std::string new_token() { return "th_" + random_hex(32); }

Access read_access(const std::string& json) { return from_json<Access>(JsonDocument(json).root()); }

/// In the letter case that it was made with, or "".
std::string stored_name(Sql& sql, const std::string& name) {
  Rows rows = sql.query("SELECT name FROM tokens WHERE name = ?", name);
  return rows.next() ? rows.text(0) : "";
}

/// "token:bot", and "token:bot#2" for the next of that name, which thus inherits no job.
std::string caller_id(Sql& sql, const std::string& name) {
  const int64_t revoked = sql.number("SELECT total(value) FROM counters WHERE name = 'revoked:' || lower(?)", name);
  return revoked == 0 ? "token:" + name : cat("token:", name, '#', revoked + 1);
}

}  // namespace

JsonText Tokens::json() {
  JsonText tokens = json_array();
  for (const Token& token : list()) {
    tokens.push(
        json_object({{"name", token.name}, {"created", iso_time(token.created)}}).add_all(to_json(token.access)));
  }
  return tokens;
}

std::string Tokens::create(const std::string& name, const Access& access) {
  if (!hosting::is_portable_name(name)) throw Error("A token's name has 1 to 64 letters, digits, '_' and '-'.");
  std::string text = new_token();
  const int64_t added = database_.write(Survives::power_cut, [&](Sql& sql) {
    return sql.run("INSERT OR IGNORE INTO tokens VALUES (?, ?, ?, ?)", name, digest(text), to_json(access).str(),
                   unix_time_ms());
  });
  if (added == 0)
    throw Error(cat("There is a token \"", name, "\" already. Regenerate or revoke it, or choose another name."));
  changes_.announce(Topic::tokens);
  return text;
}

void Tokens::update(const std::string& name, const Access& access) {
  const int64_t changed = database_.write(Survives::power_cut, [&](Sql& sql) {
    return sql.run("UPDATE tokens SET access = ? WHERE name = ?", to_json(access).str(), name);
  });
  finish_change(changed > 0, name);
}

std::string Tokens::regenerate(const std::string& name) {
  std::string text = new_token();
  const int64_t changed = database_.write(Survives::power_cut, [&](Sql& sql) {
    return sql.run("UPDATE tokens SET hash = ?, created = ? WHERE name = ?", digest(text), unix_time_ms(), name);
  });
  finish_change(changed > 0, name);
  return text;
}

void Tokens::revoke(const std::string& name) {
  const int64_t removed = database_.write(Survives::power_cut, [&](Sql& sql) {
    const std::string stored = stored_name(sql, name);
    if (stored.empty()) return int64_t{0};
    sql.run("DELETE FROM approvals WHERE caller = ?", caller_id(sql, stored));
    sql.run("INSERT INTO counters VALUES ('revoked:' || lower(?), 1) ON CONFLICT DO UPDATE SET value = value + 1",
            name);
    return sql.run("DELETE FROM tokens WHERE name = ?", name);
  });
  finish_change(removed > 0, name);
}

void Tokens::finish_change(bool found, const std::string& name) {
  // Also when nothing was found: an earlier attempt may have died between its commit and this.
  changes_.announce(Topic::tokens);
  changes_.announce(Topic::approvals);
  if (found) return;
  std::vector<std::string> names;
  for (const Token& token : list()) names.push_back(token.name);
  throw Error(
      cat("There is no token \"", name, "\".", did_you_mean(name, names), " `toolhost token list` shows them."));
}

std::vector<Token> Tokens::list() {
  return database_.read([](Sql& sql) {
    std::vector<Token> tokens;
    for (Rows rows = sql.query("SELECT name, access, created FROM tokens ORDER BY name"); rows.next();) {
      tokens.push_back({rows.text(0), read_access(rows.text(1)), rows.integer(2)});
    }
    return tokens;
  });
}

std::shared_ptr<const Caller> Tokens::authenticate(std::string_view text) { return find(digest(text)); }

std::shared_ptr<const Caller> Tokens::find_current(const Caller& caller) {
  if (changes_.is_detached()) return nullptr;  // A revocation would go unseen.
  return caller.attended ? find_lent(caller.token_hash) : find(caller.token_hash);
}

bool Tokens::is_revoked(const Caller& caller) {
  return caller.token_hash.empty() ? changes_.is_detached() : !find_current(caller);
}

std::shared_ptr<const Caller> Tokens::refresh_caller(const std::shared_ptr<const Caller>& caller) {
  if (!caller->token_hash.empty()) return find_current(*caller);
  return is_revoked(*caller) ? nullptr : caller;
}

bool Tokens::can_approve(const Caller& caller) {
  if (caller.token_hash.empty()) return caller.access.can_approve && !is_revoked(caller);
  const auto current = find_current(caller);
  return current && current->access.can_approve;
}

std::string Tokens::lend(Caller caller) {
  std::string text = new_token();
  const std::string hash = caller.token_hash = digest(text);
  const std::lock_guard lock(lent_mutex_);
  lent_[hash] = std::make_shared<const Caller>(std::move(caller));
  return text;
}

void Tokens::recall(std::string_view text) {
  {
    const std::lock_guard lock(lent_mutex_);
    lent_.erase(digest(text));
  }
  changes_.announce(Topic::tokens);
}

std::shared_ptr<const Caller> Tokens::authenticate_lent(std::string_view text) { return find_lent(digest(text)); }

std::shared_ptr<const Caller> Tokens::find_lent(const std::string& hash) {
  const std::lock_guard lock(lent_mutex_);
  const auto found = lent_.find(hash);
  return found != lent_.end() ? found->second : nullptr;
}

std::shared_ptr<const Caller> Tokens::find(const std::string& hash) {
  const auto callers = callers_.get([this] {
    return database_.read([](Sql& sql) {
      std::map<std::string, std::shared_ptr<const Caller>> by_hash;
      for (Rows rows = sql.query("SELECT name, access, hash FROM tokens"); rows.next();) {
        by_hash[rows.text(2)] = std::make_shared<const Caller>(
            Caller{caller_id(sql, rows.text(0)), Interface::http, read_access(rows.text(1)), rows.text(2)});
      }
      return by_hash;
    });
  });
  const auto found = callers->find(hash);
  return found != callers->end() ? found->second : nullptr;
}

}  // namespace toolhost
