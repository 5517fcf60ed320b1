#include "helper/job_scripts.hpp"

namespace toolhost::ssh {
namespace {

constexpr std::string_view kDetached = "</dev/null >/dev/null 2>&1";

}  // namespace

JobScripts::JobScripts(const JobOrder& order, const Tree& tree, int runner)
    : order_(order),
      tree_(tree),
      runner_(runner),
      // Once the tree has ended, its group's number may be another's: hence `running`.
      preamble_(cat("job=${TMPDIR:-/tmp}/toolhost-job-", tree.id, "; ", tree_functions(tree),
                    R"sh(; running() { [ -e "$job/exit" ] && ! [ -s "$job/exit" ]; })sh"
                    R"sh(; dismiss() { kill $(cat "$job/$1") 2>/dev/null; rm -f "$job/$1"; }; )sh")) {}

std::string JobScripts::make_folder() const {
  std::string script = cat(preamble_, R"sh(mkdir -m 700 "$job" && mkfifo "$job/in" && )sh",
                           R"sh(touch "$job/out" "$job/err" "$job/exit" "$job/lease" || exit; )sh",
                           R"sh(sleep 2000000000 3<>"$job/in" )sh", kDetached, R"sh( & echo $! >"$job/holder")sh");
  if (order_.lease_seconds == 0) return script;
  return cat(script, "; (trap 'kill $!; exit' TERM; while sleep ", (order_.lease_seconds + 1) / 2,
             R"sh( & wait $!; rm "$job/lease"; do :; done; running && end_tree; dismiss holder; rm -rf "$job") )sh",
             kDetached, R"sh( & echo $! >"$job/keeper")sh");
}

std::string JobScripts::run(const std::string& terminal_size) const {
  Program program = order_.program;
  std::string start = arrange(program, tree_);
  if (order_.terminal) {
    // script(1) takes its command as one text, and gives that to $SHELL.
    program.env.emplace("TERM", "xterm-256color");
    const std::string inner =
        cat("toolhost_nl=${IFS#??}; SHELL=$TOOLHOST_SHELL; tty >\"$TOOLHOST_TTY\"; stty ", terminal_size,
            "; unset TOOLHOST_SHELL TOOLHOST_TTY TOOLHOST_START; ", arrange(program, tree_), R"(; exec "$@")");
    start = cat("export TOOLHOST_RUN=", tree_.id, R"( TOOLHOST_SHELL="$SHELL" TOOLHOST_TTY="$job/tty" SHELL=/bin/sh)",
                " TOOLHOST_START=", word(inner), R"(; set -- script -qefc 'eval "$TOOLHOST_START"' /dev/null)");
  }
  // The command runs in the foreground, since a shell makes a background one deaf to interrupts.
  return cat(preamble_, R"sh(exec <"$job/in"; trap : TERM INT HUP; echo started; exec >/dev/null 2>&1; )sh",
             R"sh((exec >>"$job/out" 2>>"$job/err"; )sh", start, R"sh(; exec "$@"); code=$?; exec </dev/null; )sh",
             R"sh(pause=0.1; while [ -n "$(members)" ]; do sleep $pause; pause=1; done; )sh",
             R"sh(echo exit $code $(wc -c <"$job/out") $(wc -c <"$job/err") >>"$job/exit")sh");
}

std::string JobScripts::follow(const Offsets& from) const {
  return cat(preamble_, "tail -c +", from[0] + 1, R"sh( -f "$job/out" 2>/dev/null & first=$!; )sh", "tail -c +",
             from[1] + 1, R"sh( -f "$job/err" >&2 2>/dev/null & read -r _; kill $first $! 2>/dev/null)sh");
}

std::string JobScripts::feed() const {
  // Only the previous feeder's `cat` is killed. The rest of its pipeline drains, so its count is exact.
  return cat(
      preamble_, R"sh([ -p "$job/in" ] || exit; exec 2>/dev/null 3<&0; echo $$ >"$job/feed"; )sh",
      R"sh(until mkdir "$job/feeding"; do [ "$(cat "$job/feed")" = $$ ] || exit; )sh",
      R"sh(kill $(cat "$job/feeder"); sleep 0.1; done; total=$(cat "$job/fed"); (echo $((total + 0))); )sh",
      R"sh(count=$({ cat <&3 & echo $! >"$job/feeder"; wait; rm -f "$job/feeder"; } | tee "$job/in" | wc -c); )sh",
      R"sh(echo $((total + $count)) >"$job/fed"; rmdir "$job/feeding")sh");
}

std::string JobScripts::control() const {
  return cat(preamble_, R"sh(exec 2>/dev/null; trap '' HUP PIPE; tail -c +1 -f "$job/exit" & watcher=$!; )sh",
             R"sh(while read -r order; do eval "$order"; done; kill $watcher; )sh",
             R"sh([ -z "$termed" ] || { running && kill_tree; )sh", clean_up(), "; }");
}

std::string JobScripts::renew(const Offsets& received) const {
  constexpr uint64_t kWorthFreeing = uint64_t{1} << 20U;
  std::string line = R"sh(true >"$job/lease"; )sh";
  for (size_t stream = 0; stream < received.size(); ++stream) {
    if (received[stream] < kWorthFreeing) continue;
    line += cat("fallocate -p -l ", received[stream], stream == 0 ? R"( "$job/out"; )" : R"( "$job/err"; )");
  }
  return cat(line, R"sh(if { running && kill -0 )sh", runner_,
             R"sh(; } || [ -s "$job/exit" ]; then echo alive; else echo gone; fi)sh");
}

std::string JobScripts::close_input() { return "dismiss holder"; }

std::string JobScripts::interrupt() { return "running && signal INT"; }

std::string JobScripts::stop() { return "termed=1; running && { signal TERM; signal CONT; }"; }

std::string JobScripts::resize(const std::string& terminal_size) {
  return cat("stty ", terminal_size, R"sh( <"$(cat "$job/tty")")sh");
}

std::string JobScripts::clean_up() {
  // A feeder can create a file during the first attempt.
  return R"sh(dismiss holder; dismiss keeper; rm -rf "$job" || rm -rf "$job")sh";
}

}  // namespace toolhost::ssh
