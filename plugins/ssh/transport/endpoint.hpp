#pragma once

#include <string>
#include <toolhost/fields.hpp>
#include <vector>

namespace toolhost::ssh {

/// One login on the way to a machine, as the ssh config resolves it.
struct Hop {
  std::string alias{};  // What OpenSSH is given, so that the config's section for it applies.
  std::string host{};
  int port = 22;
  std::string user{};
  std::string host_key_alias{};
  std::vector<std::string> identity_files{};
  bool identities_only = false;
  std::string agent{};  // Its socket.
  bool forwards_agent = false;
  std::string proxy{};  // The config's ProxyJump or ProxyCommand.
  bool needs_openssh = false;
  std::string password{};
  std::string passphrase{};

  std::string host_and_port() const { return cat(!host.contains(':') ? host : cat('[', host, ']'), ':', port); }
  std::string address() const { return cat(user, '@', host_and_port()); }

  static Fields<Hop> fields();
};

/// All that it takes to connect to a machine, secrets included.
struct Endpoint {
  std::string name{};
  std::string os{};
  std::vector<Hop> hops{};                  // The machine, then its jump host, then that one's.
  std::vector<std::string> known_hosts{};   // A trusted key goes to the first.
  std::vector<std::string> system_hosts{};  // The system's own files of known hosts.
  std::string includes{};                   // Lines of ssh config that bring in the user's.
  std::string helper{};                     // The path of toolhost-ssh-helper.
  int connect_seconds = 0;
  std::string trusted_fingerprint{};  // An unknown key that a person has just approved.

  const Hop& target() const { return hops.front(); }

  static Fields<Endpoint> fields();
};

}  // namespace toolhost::ssh
