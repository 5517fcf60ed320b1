#include "core/store/vault.hpp"

#include <algorithm>
#include <cctype>
#include <toolhost/base64.hpp>
#include <toolhost/secrets.hpp>

#include "core/base/crypto.hpp"
#include "core/base/files.hpp"

namespace toolhost {
namespace {

/// A terminal acts on these, so the secret would show in a shape that masking does not know.
bool has_terminal_controls(std::string_view text) {
  for (size_t at = 0; at < text.size(); ++at) {
    const bool is_spacing = text[at] == '\t' || text[at] == '\n' || text.substr(at).starts_with("\r\n");
    if (std::iscntrl(static_cast<unsigned char>(text[at])) != 0 && !is_spacing) return true;
  }
  return false;
}

void check(const std::string& name, std::string_view value) {
  const bool plain = std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("_-./").contains(static_cast<char>(letter));
  });
  if (name.empty() || name.size() > 128 || !plain) {
    throw Error("A secret's name has 1 to 128 letters, digits, '_', '-', '.' and '/'.");
  }
  if (value.size() < kMinSecretBytes || value.size() > kMaxSecretBytes) {
    throw Error(cat("A secret has ", kMinSecretBytes, " to ", kMaxSecretBytes, " bytes, and this one has ",
                    value.size(),
                    value.size() < kMinSecretBytes ? ". Masking one so short would garble ordinary text." : "."));
  }
  if (!is_utf8(value) || has_terminal_controls(value)) {
    throw Error(
        "A secret is UTF-8 text, with no control characters but tabs and line ends. Encode binary data first, with "
        "base64 for example.");
  }
}

struct KeyFile {
  std::string key{};      // Empty if there is a `problem`.
  std::string problem{};  // Such as "is missing".
};

KeyFile read_key_file(const std::string& path) {
  constexpr size_t kMaxFileBytes = 65536;
  if (!path_exists(path)) return {.problem = "is missing"};
  try {
    std::string key = read_file(path, kMaxFileBytes);
    if (key.size() == kKeyBytes) return {.key = std::move(key)};
    return {.problem = key.empty() ? "is empty" : cat("has ", key.size(), " bytes instead of ", kKeyBytes)};
  } catch (const Error&) {
    return {.problem = "cannot be read"};
  }
}

SecretKeyError make_key_error(const std::string& key_path, const KeyFile& key_file,
                              const std::vector<std::string>& names) {
  return SecretKeyError{
      cat("The key file ", key_path, ' ', key_file.problem.empty() ? "holds another key" : key_file.problem,
          ", so toolhost cannot decrypt or mask ", names.size(), names.size() == 1 ? " secret" : " secrets", " (",
          abridge(join(names, ", "), 400),
          "), and refuses calls. Put the original key file back, restore a backup with `toolhost restore "
          "FILE`, or remove each of those secrets with `toolhost secret remove NAME` and set it again.")};
}

std::optional<std::string> open_sealed(std::string_view stored, std::string_view key) {
  return unseal(decode_base64(stored).value_or(""), key);
}

/// The values of all secrets but `excluded_name`. Throws SecretKeyError if the key does not decrypt one of them.
std::vector<std::string> decrypt_secrets(Sql& sql, const std::string& key_path, std::string_view excluded_name = "") {
  Rows rows = sql.query("SELECT name, sealed FROM secrets WHERE name != ?", excluded_name);
  if (!rows.next()) return {};
  const KeyFile key_file = read_key_file(key_path);  // After the first row: a new key is written before its secrets.
  std::vector<std::string> values;
  std::vector<std::string> undecryptable_names;
  do {
    if (auto value = open_sealed(rows.text(1), key_file.key)) {
      values.push_back(std::move(*value));
    } else {
      undecryptable_names.push_back(rows.text(0));
    }
  } while (rows.next());
  if (!undecryptable_names.empty()) throw make_key_error(key_path, key_file, undecryptable_names);
  return values;
}

}  // namespace

void require_matching_key(Sql& sql, const std::string& key_path) { decrypt_secrets(sql, key_path); }

void Vault::set(const std::string& name, std::string_view value) {
  check(name, value);
  database_.write(Survives::power_cut, [&](Sql& sql) {
    // Inside the transaction, so that two processes cannot each make a key.
    decrypt_secrets(sql, key_path_, name);
    std::string key = read_key_file(key_path_).key;
    if (key.empty()) {
      key = random_bytes(kKeyBytes);
      write_private_file(key_path_, key);
    }
    sql.run("REPLACE INTO secrets VALUES (?, ?, ?)", name, base64(seal(value, key)), unix_time_ms());
  });
  changes_.announce(Topic::secrets);
}

std::optional<std::string> Vault::get(std::string_view name) {
  return database_.read([&](Sql& sql) -> std::optional<std::string> {
    Rows rows = sql.query("SELECT sealed FROM secrets WHERE name = ?", name);
    if (!rows.next()) return std::nullopt;
    const KeyFile key_file = read_key_file(key_path_);
    if (auto value = open_sealed(rows.text(0), key_file.key)) return value;
    throw make_key_error(key_path_, key_file, {std::string(name)});
  });
}

bool Vault::remove(std::string_view name) {
  const auto removed = database_.write(Survives::power_cut,
                                       [&](Sql& sql) { return sql.run("DELETE FROM secrets WHERE name = ?", name); });
  changes_.announce(Topic::secrets);
  return removed > 0;
}

std::map<std::string, int64_t> Vault::list() {
  return database_.read([](Sql& sql) {
    std::map<std::string, int64_t> secrets;
    for (Rows rows = sql.query("SELECT name, changed FROM secrets"); rows.next();)
      secrets[rows.text(0)] = rows.integer(1);
    return secrets;
  });
}

std::shared_ptr<const Masker> Vault::masker() {
  return masker_.get([this] {
    return database_.read([this](Sql& sql) {
      Masker all;
      for (const std::string& value : decrypt_secrets(sql, key_path_)) all.add(value);
      return all;
    });
  });
}

}  // namespace toolhost
