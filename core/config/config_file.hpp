#pragma once

#include <map>
#include <memory>
#include <string>
#include <toolhost/schema.hpp>
#include <vector>

namespace toolhost {

/// A mistake in the config file. The message starts with the file and the line.
class ConfigError : public Error {
 public:
  using Error::Error;
};

using KeyPath = std::vector<std::string>;

/// " It goes under [policy]." for the name of one of toolhost's own keys, and otherwise "".
std::string describe_place_of(std::string_view key);

/// The valid TOML `text` with the strings or booleans at the given keys replaced, and every other byte unchanged. An
/// array's item has a key such as "[0]". Each key must exist.
std::string replace_toml_values(std::string_view text, const std::map<KeyPath, JsonText>& values);

/// A TOML file as JSON, which remembers the line of each key. It is checked as tools' arguments are.
class ConfigFile {
 public:
  /// Throws ConfigError.
  ConfigFile(std::string path, std::string_view text);
  /// `file`, with `stored` where it is silent.
  ConfigFile(const ConfigFile& file, Json stored);

  const std::string& path() const { return path_; }
  Json at(const KeyPath& keys) const;
  /// What the file itself says.
  Json written() const { return written_->root(); }
  bool sets(const KeyPath& keys) const { return lines_.contains(keys); }
  /// The line of the key, or of the nearest table around it.
  uint32_t line_of(KeyPath keys) const;

  /// The table at `keys` as `schema` wants it, or an empty one if there is none. Throws ConfigError.
  JsonText checked(const KeyPath& keys, const Schema& schema) const;
  /// "config.toml:3: http.listen: PROBLEM"
  ConfigError fault(const KeyPath& keys, std::string_view problem) const;

 private:
  std::string path_;
  std::map<KeyPath, uint32_t> lines_;
  std::shared_ptr<const JsonDocument> written_, json_;
};

}  // namespace toolhost
