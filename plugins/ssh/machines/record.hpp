#pragma once

#include <optional>
#include <string>
#include <toolhost/fields.hpp>
#include <vector>

namespace toolhost::ssh {

/// A machine, as the store or the config file has it. What is empty is left to the user's ssh config.
struct Record {
  std::string id{};
  std::string name{};
  std::string host{};
  std::string user{};
  std::optional<int> port{};
  std::string icon_name = "pc-display";
  std::string group{};  // Several are separated by commas.
  std::string os{};
  std::string identity_file{};
  std::string jump{};  // Another machine.
  std::vector<std::string> roots{};

  // The names of secrets.
  std::string password_secret{};
  std::string passphrase_secret{};
  std::string sudo_password_secret{};

  int64_t revision = 0;  // Rises with each change of where, or as whom, it logs in.

  bool is_declared() const { return id.starts_with("config:"); }
  std::vector<std::string> groups() const;
  /// Drops stray spaces and the like. Throws Error for what is no host, user or path.
  void tidy();

  static Fields<Record> fields();
};

/// [plugins.ssh] in the config file.
struct Settings {
  std::string known_hosts = "~/.ssh/known_hosts";
  std::string ssh_config;
  int connect_timeout_seconds = 15;
  int lease_seconds = 600;
  std::map<std::string, Record> machines;

  static Fields<Settings> fields();
};

}  // namespace toolhost::ssh
