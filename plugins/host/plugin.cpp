// Looks after a Linux machine with typed tools. See docs/host.md.
#include "areas.hpp"

TOOLHOST_PLUGIN(plugin, "host", "0.1.0") {
  using namespace toolhost::host;
  const Tools tools(plugin, plugin.keep<Context>(plugin));
  for (const auto declare :
       {declare_metrics,     declare_history,      declare_processes,        declare_health,      declare_services,
        declare_journal,     declare_packages,     declare_storage,          declare_smart,       declare_file_reading,
        declare_file_search, declare_file_editing, declare_file_permissions, declare_file_moving, declare_trash,
        declare_shares,      declare_accounts,     declare_authorized_keys,  declare_network,     declare_tailscale,
        declare_power,       declare_checks}) {
    declare(tools);
  }
  plugin.instructions(
      "For a Linux server, start with health_report: each finding names the tool to use next. Prefer these typed tools "
      "to a shell command. Each takes `machine` for another machine, and file tools reach only that machine's roots.");
}
