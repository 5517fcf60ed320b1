// Commands and background jobs. See docs/processes.md.
#include "commands/execute.hpp"
#include "commands/remote.hpp"
#include "commands/terminals.hpp"
#include "tools/tools.hpp"

TOOLHOST_PLUGIN(plugin, "processes", "0.1.0") {
  using namespace toolhost;
  using namespace toolhost::processes;
  Context& context = plugin.keep<Context>(plugin, plugin.settings<Settings>(), plugin.paths());
  provide<Exec>(plugin,
                [&context](const Exec::Request& request, Call& call) { return execute(context, request, call); });
  provide<ExecEach>(plugin, [&context](const ExecEach::Request& request, Call& call) {
    return execute_each(context, request, call);
  });
  provide<AuditEndedJobs>(plugin, [&context] {
    context.endings.audit_ended();
    return AuditEndedJobs::Reply{};
  });
  provide_terminals(plugin, context);
  declare_run_command(plugin, context);
  declare_run_and_restart(plugin, context);
  declare_read(plugin, context);
  declare_send_input(plugin, context);
  declare_list(plugin, context);
  declare_stop_tools(plugin, context);
  declare_checks(plugin, context);
}
