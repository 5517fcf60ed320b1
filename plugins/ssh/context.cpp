#include "context.hpp"

#include <algorithm>
#include <filesystem>

#include "transport/system.hpp"

namespace toolhost::ssh {
namespace {

constexpr size_t kMaxHops = 5;

void settle_keys(Hop& hop, const Record& record) {
  if (!record.identity_file.empty()) {
    hop.identity_files = {expand_home(record.identity_file)};
    hop.identities_only = true;
    if (!exists(hop.identity_files[0])) {
      throw Failure(Step::login,
                    cat("The identity_file of ", record.name, " is missing. Correct it with update_machine."));
    }
  }
  const auto has_tokens = [](const std::string& file) { return contains(file, "%") || contains(file, "${"); };
  std::erase_if(hop.identity_files,
                [&](const std::string& file) { return !has_tokens(file) && !exists(file) && !exists(file + ".pub"); });
  for (const std::string& file : hop.identity_files) {
    if (has_tokens(file) || exists(file + "-cert.pub")) hop.needs_openssh = true;
  }
}

}  // namespace

Context::Context(Plugin& plugin)
    : settings(plugin.settings<Settings>()),
      paths(plugin.paths()),
      secrets(plugin),
      exec(plugin),
      uses(plugin),
      book(plugin, settings),
      config(settings) {}

std::vector<const Record*> Context::route_to(const Roster& roster, const Record& record) {
  std::vector<const Record*> route{&record};
  while (!route.back()->jump.empty()) {
    const Record* next = roster.find(route.back()->jump);
    if (next == nullptr) throw Error(cat("jump: ", roster.not_found(route.back()->jump).what()));
    if (next->id == record.id || route.size() == kMaxHops) {
      throw Error(cat("jump: the way to ", record.name, " is a circle, or has more than ", kMaxHops, " machines."));
    }
    route.push_back(next);
  }
  return route;
}

Endpoint Context::endpoint(const Roster& roster, const Record& record) {
  Endpoint endpoint{.name = record.name,
                    .os = record.os,
                    .known_hosts = {std::filesystem::absolute(expand_home(settings.known_hosts))},
                    .includes = config.includes(),
                    .helper = program("toolhost-ssh-helper"),
                    .connect_seconds = settings.connect_timeout_seconds};
  for (const Record* step : route_to(roster, record)) {
    Resolved resolved = config.resolve(*step);
    settle_keys(resolved.hop, *step);
    resolved.hop.password = secret(step->password_secret).value_or("");
    resolved.hop.passphrase = secret(step->passphrase_secret).value_or("");
    endpoint.hops.push_back(std::move(resolved.hop));
    std::ranges::move(resolved.known_hosts, std::back_inserter(endpoint.known_hosts));
    if (step == &record) endpoint.system_hosts = std::move(resolved.system_hosts);
  }
  return endpoint;
}

std::string Context::address(const Roster& roster, const Record& record) {
  std::vector<std::string> hops;
  for (const Record* step : route_to(roster, record)) hops.push_back(config.login_of(*step).address());
  return join(hops, " via ");
}

std::string Context::target(const Roster& roster, const Record& record) {
  return Machines::Reply{{{.name = record.name, .address = address(roster, record)}}}.target();
}

std::optional<std::string> Context::secret(const std::string& name) const {
  return name.empty() ? std::nullopt : secrets.get(name);
}

std::string Context::program(std::string_view name) const {
  return std::filesystem::absolute(cat(paths.plugin_dir, '/', name));
}

}  // namespace toolhost::ssh
