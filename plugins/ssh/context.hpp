#pragma once

#include <toolhost/secrets.hpp>
#include <toolhost/services/exec.hpp>
#include <toolhost/services/machines.hpp>

#include "broker_client.hpp"
#include "commands/errands.hpp"
#include "commands/link.hpp"
#include "machines/book.hpp"
#include "machines/ssh_config.hpp"
#include "transport/pool.hpp"

namespace toolhost::ssh {

/// What the services and the tools of one instance of the plugin share.
struct Context {
  explicit Context(Plugin& plugin);

  /// Throws Error if its jump hosts go round in a circle, or one of them is gone.
  static std::vector<const Record*> route_to(const Roster& roster, const Record& record);
  Endpoint endpoint(const Roster& roster, const Record& record);
  /// "deploy@10.0.0.5:22", and the jump hosts on the way.
  std::string address(const Roster& roster, const Record& record);
  /// For Preview::target.
  std::string target(const Roster& roster, const Record& record);
  std::optional<std::string> secret(const std::string& name) const;
  std::string program(std::string_view name) const;

  const Settings settings;
  const Paths paths;
  const Secrets secrets;
  const Use<Exec> exec;
  const Use<MachineUses> uses;
  Book book;
  SshConfig config;
  const std::shared_ptr<Pool> pool = std::make_shared<Pool>();  // For SFTP. Commands use the broker's.
  BrokerClient broker{program("toolhost-ssh-helper")};
  Errands errands;
};

}  // namespace toolhost::ssh
