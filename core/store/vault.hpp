#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "core/store/cached.hpp"
#include "core/store/database.hpp"
#include "hosting/masker.hpp"

namespace toolhost {

using hosting::Masker;

/// The key file is missing or invalid, or does not decrypt every secret.
class SecretKeyError : public Error {
 public:
  using Error::Error;
};

/// Throws SecretKeyError unless the key file at `key_path` decrypts every secret in `sql`.
void require_matching_key(Sql& sql, const std::string& key_path);

/// The owner's secrets. They are sealed in the store, with a key in a file of its own.
class Vault {
 public:
  Vault(Database& database, Changes& changes, std::string key_path)
      : database_(database), changes_(changes), key_path_(std::move(key_path)), masker_(changes, Topic::secrets) {}

  void set(const std::string& name, std::string_view value);
  std::optional<std::string> get(std::string_view name);
  /// False if there was no such secret.
  bool remove(std::string_view name);
  /// Each name, with the time when it was last set.
  std::map<std::string, int64_t> list();

  /// Masks every secret there is now. Throws SecretKeyError if one cannot be decrypted, since it would go unmasked.
  std::shared_ptr<const Masker> masker();
  /// Makes the next masker() read the key file again.
  void invalidate_key() { masker_.invalidate(); }

 private:
  Database& database_;
  Changes& changes_;
  std::string key_path_;
  Cached<Masker> masker_;
};

}  // namespace toolhost
