#pragma once

#include <toolhost/plugin.hpp>
#include <toolhost/secrets.hpp>
#include <toolhost/services/machines.hpp>
#include <toolhost/services/ssh.hpp>

#include "commands/launcher.hpp"
#include "jobs/endings.hpp"
#include "jobs/registry.hpp"
#include "text/render.hpp"

namespace toolhost::processes {

/// What the service and the tools of one instance of the plugin share.
struct Context {
  Context(Plugin& plugin, const Settings& settings, const Paths& paths)
      : launcher(settings, paths.plugin_dir),
        jobs(settings, paths.data_dir),
        audit(plugin),
        endings(audit, jobs, paths.data_dir),
        mask([secrets = Secrets(plugin)](std::string_view text, bool unfinished) {
          return secrets.mask(text, unfinished);
        }),
        ssh(plugin),
        outcome(plugin),
        machines(plugin) {}

  Launcher launcher;
  Registry jobs;
  AuditLog audit;
  Endings endings;
  Mask mask;
  Use<Ssh> ssh;
  Use<SshOutcome> outcome;
  Use<Machines> machines;
};

}  // namespace toolhost::processes
