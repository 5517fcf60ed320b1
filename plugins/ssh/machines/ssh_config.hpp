// The user's ssh config. What it means for a host is for `ssh -G` to say.
#pragma once

#include <chrono>
#include <mutex>
#include <set>

#include "machines/record.hpp"
#include "transport/endpoint.hpp"

namespace toolhost::ssh {

struct Resolved {
  Hop hop;  // Without secrets.
  std::vector<std::string> known_hosts;
  std::vector<std::string> system_hosts;
};

class SshConfig {
 public:
  explicit SshConfig(const Settings& settings);

  /// Throws Error if ssh refuses the config.
  Resolved resolve(const Record& record);
  /// Its host, port and user. It spares a run of ssh where the config cannot change them.
  Hop login_of(const Record& record);
  /// The names on Host lines that are no patterns, in order.
  std::vector<std::string> aliases() const;
  /// Lines of ssh config that bring in the user's.
  std::string includes() const;
  const std::string& file() const { return file_; }

 private:
  Resolved ask_ssh(const Record& record) const;
  void forget_if_changed();

  std::string file_;
  bool is_usual_file_;
  std::mutex mutex_;
  std::vector<std::string> watched_;
  std::string stamp_;
  std::set<std::string> keywords_;  // All that the config uses, in lower case.
  std::chrono::steady_clock::time_point read_at_;
  std::map<std::string, Resolved> cache_;
};

}  // namespace toolhost::ssh
