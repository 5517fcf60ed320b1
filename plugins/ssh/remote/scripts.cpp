#include "remote/scripts.hpp"

#include <toolhost/quote.hpp>

namespace toolhost::ssh {
namespace {

std::string powershell_script(const Program& program) {
  std::string script;
  for (const auto& [name, value] : program.env) {
    script +=
        cat("[Environment]::SetEnvironmentVariable(", quote_powershell(name), ", ", quote_powershell(value), ")\n");
  }
  if (program.argv.empty()) {
    // As `powershell -Command` does, except that a program's own exit code gets through.
    return cat(script, "$global:toolhostOk = $true; $global:LASTEXITCODE = 0\ntry { Invoke-Expression ",
               quote_powershell(program.command + "\n$global:toolhostOk = $?"),
               " | Out-Default } catch { [Console]::Error.WriteLine($_); exit 1 }\n"
               "if ($toolhostOk) { exit 0 } elseif ($LASTEXITCODE) { exit $LASTEXITCODE } else { exit 1 }");
  }
  // Windows PowerShell garbles the quotes in a program's arguments, so it is not asked to pass them.
  std::vector<std::string> arguments;
  for (size_t i = 1; i < program.argv.size(); ++i) arguments.push_back(quote_windows_argument(program.argv[i]));
  return cat(script, "$start = [Diagnostics.ProcessStartInfo]::new(", quote_powershell(program.argv[0]), ", ",
             quote_powershell(join(arguments, " ")),
             ")\n$start.UseShellExecute = $false\n"
             "try { $process = [Diagnostics.Process]::Start($start) } "
             "catch { [Console]::Error.WriteLine($_); exit 127 }\n"
             "$process.WaitForExit(); exit $process.ExitCode");
}

}  // namespace

Fields<Program> Program::fields() {
  return {arg(&Program::command, "command", ""), arg(&Program::argv, "argv", ""), arg(&Program::env, "env", "")};
}

std::string exports(const Program& program, const Tree& tree) {
  std::string script = cat("export TOOLHOST_RUN=", tree.id);
  for (const auto& [name, value] : program.env) script += ' ' + word(cat(name, '=', value));
  return script;
}

std::string arrange(const Program& program, const Tree& tree) {
  if (program.argv.empty()) {
    // The command's own PATH need not hold bash.
    const std::string_view bash = program.env.contains("PATH") ? R"sh("$(command -v bash)")sh" : "bash";
    // Under sshd, Debian's bash would read ~/.bashrc, which the login shell has read already.
    return cat("set -- /bin/sh; command -v bash >/dev/null && set -- ", bash, " --norc; ", exports(program, tree),
               R"(; set -- "$@" -c )", word(program.command));
  }
  std::string script = exports(program, tree) + "; set --";
  for (const std::string& argument : program.argv) script += ' ' + word(argument);
  return script;
}

std::string command_script(Dialect dialect, const Program& program, const Tree& tree) {
  if (dialect == Dialect::powershell) return powershell_script(program);
  return arrange(program, tree) + R"(; exec "$@")";
}

std::string tree_functions(const Tree& tree) {
  return cat("leader=", tree.leader, " run=", tree.id, " termed=; ",
             R"sh(members() { grep -ls "TOOLHOST_RUN=$run" /proc/[0-9]*/environ | cut -d/ -f3; }; )sh"
             R"sh(signal() { kill -$1 -$leader $(members) 2>/dev/null; }; )sh"
             R"sh(alive() { kill -0 -$leader 2>/dev/null || [ -n "$(members)" ]; }; )sh"
             R"sh(kill_tree() { for i in 1 2 3 4 5; do alive || return 0; signal KILL; sleep 0.05; done; }; )sh"
             R"sh(end_tree() { [ -n "$termed" ] || { signal TERM; signal CONT; }; )sh"
             R"sh(i=0; while [ $((i += 1)) -le 20 ] && alive; do sleep 0.1; done; kill_tree; })sh");
}

std::string guard_script(Dialect dialect) {
  if (dialect == Dialect::powershell) {
    // Windows has no polite signal for a program without a console.
    return R"(
$orders = [IO.StreamReader]::new($toolhostInput)
while (($order = $orders.ReadLine()) -match '^(WATCH|DONE)') { $leader = $order.Split(' ')[1] }
if ($leader) { taskkill /T /F /PID $leader }
exit 0)";
  }
  // kill also fails for a command that has become another user.
  return tree_functions({}) +
         R"sh(; runs() { kill -0 $pid || case $(kill -0 $pid 2>&1) in *permitted*) ;; *) false;; esac; }; )sh"
         R"sh(LC_ALL=C; exec 2>/dev/null; trap '' HUP PIPE; pid=; while read -r order a b c; do case $order in )sh"
         R"sh(WATCH) leader=$a run=$b pid=$c;; PROBE) runs || echo $run;; DONE) pid=;; )sh"
         R"sh(CHECK) runs && echo running || echo ended;; KILL) kill_tree; exit;; )sh"
         R"sh(TERM) signal TERM; signal CONT; termed=1;; esac; done; )sh"
         R"sh([ -z "$pid" ] || { [ -z "$termed" ] && ! runs; } || end_tree)sh";
}

}  // namespace toolhost::ssh
