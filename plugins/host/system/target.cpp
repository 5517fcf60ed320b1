#include "system/target.hpp"

#include <algorithm>
#include <toolhost/quote.hpp>

namespace toolhost::host {
namespace {

constexpr int kNotFound = 127;

/// Takes the account, sudo's option for variables, whether there is input, and the command. sudo gets the program
/// itself, never a shell, so that a rule can allow just that program. Input comes through a plain pipe: a job's may be
/// a FIFO, and opening that again as /dev/stdin waits for ever once its writer has gone.
constexpr const char* kLauncher = R"sh(
as=$1 keep=$2 input=$3; shift 3
export PATH="$PATH:/usr/local/sbin:/usr/sbin:/sbin:/home/linuxbrew/.linuxbrew/bin" LC_ALL=C.UTF-8
command -v "$1" >/dev/null || exit 127
[ "$2" != --user ] || export XDG_RUNTIME_DIR="${XDG_RUNTIME_DIR:-/run/user/$(id -u)}"
start() {
  if [ -z "$as" ] || [ "$as" = "$(id -un)" ]; then exec "$@"; fi
  if [ "$(id -u)" = 0 ]; then exec runuser -u "$as" -- "$@"; fi
  command -v sudo >/dev/null || { echo 'sudo: a password is required' >&2; exit 1; }
  exec sudo -n -u "$as" $keep -- "$@"
}
)sh";
constexpr const char* kStartArguments = R"sh(if [ -n "$input" ]; then cat | start "$@"; else start "$@"; fi)sh";

constexpr std::array kAdvice{
    std::pair("(No space left on device|Disk quota exceeded|enough free space)",
              "Make room: find_largest shows what fills the disk, and empty_trash frees what is in the trash."),
    std::pair("(Unable to locate package|no installation candidate|No packages found|No match for argument|"
              "target not found|No available formula)",
              "Call refresh_packages and try again, or find the name with search_packages."),
    std::pair(R"((Job for \S+ failed|dependency job for \S+ failed))", "read_journal with this unit says why.")};

bool sudo_refused(const Exec::Reply& reply) {
  return reply.exit_code == 1 && reply.out.empty() &&
         matches(reply.err,
                 "(?s).*(sudo: a password is required|sudo: sorry, |is not allowed to (execute|run sudo)|not in the "
                 "sudoers file).*");
}

Exec::Request request_for(const Command& command) {
  Words names;
  for (const auto& [name, value] : command.env) names.push_back(name);
  const std::string keep = names.empty() ? "" : "--preserve-env=" + join(names, ",");
  const auto waiting = command.pace == Pace::detached ? Exec::Background::at_once : Exec::Background::when_slow;
  const std::string launcher = cat(kLauncher, command.sequence.empty() ? kStartArguments : command.sequence);
  return {
      .argv = Words{"sh", "-c", launcher, "sh", command.as, keep, command.input.empty() ? "" : "input"} + command.argv,
      .directory = "/",
      .env = command.env,
      .input = command.input,
      .output_limit = Exec::kMaxOutputLimit,
      .stderr_limit = 4000,
      .raw = true,
      .background = command.pace == Pace::quick ? Exec::Background::never : waiting,
      .keep = command.pace == Pace::kept,
      .label = command.shown()};
}

}  // namespace

std::string package_of(const std::string& program) {
  static const std::map<std::string, std::string> packages{{"checkupdates", "pacman-contrib"},
                                                           {"dig", "bind9-dnsutils"},
                                                           {"findmnt", "util-linux"},
                                                           {"hostnamectl", "systemd"},
                                                           {"ip", "iproute2"},
                                                           {"journalctl", "systemd"},
                                                           {"kill", "procps"},
                                                           {"lsblk", "util-linux"},
                                                           {"pdbedit", "samba"},
                                                           {"ps", "procps"},
                                                           {"shutdown", "systemd-sysv"},
                                                           {"smartctl", "smartmontools"},
                                                           {"smbcontrol", "samba"},
                                                           {"smbpasswd", "samba"},
                                                           {"ss", "iproute2"},
                                                           {"systemctl", "systemd"},
                                                           {"testparm", "samba"},
                                                           {"timedatectl", "systemd"}};
  const auto found = packages.find(program);
  return found != packages.end() ? found->second : program;
}

Fields<Settings> Settings::fields() {
  return {arg(&Settings::history_seconds, "history_seconds", "").range(0, 3600).optional(),
          arg(&Settings::history_machines, "history_machines", "").optional()};
}

Context::Context(Plugin& plugin)
    : settings(plugin.settings<Settings>()),
      paths(plugin.paths()),
      exec(plugin),
      machines(plugin),
      store(plugin),
      secrets(plugin) {}

Memory& Context::memory_of(const std::string& machine_id) {
  const std::lock_guard lock(mutex_);
  return memories_[machine_id];
}

std::string Command::shown() const {
  if (!label.empty()) return label;
  constexpr std::string_view kPlain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-";
  Words words;
  for (const std::string& word : argv) {
    words.push_back(!word.empty() && word.find_first_not_of(kPlain) == std::string::npos ? word : quote_posix(word));
  }
  return join(words, " ");
}

void Command::prepend_script(std::string_view text, const Words& arguments) {
  constexpr size_t kScriptText = 2;
  constexpr ptrdiff_t kScriptArguments = 4;
  argv.at(kScriptText).insert(0, text);
  argv.insert(argv.begin() + kScriptArguments, arguments.begin(), arguments.end());
}

Command as_root(Words argv, std::string input) { return {std::move(argv), "root", std::move(input)}; }

Command script(std::string label, std::string text, const Words& arguments) {
  return {.argv = Words{"sh", "-c", std::move(text), "sh"} + arguments, .label = std::move(label)};
}

Command slow_script(std::string label, std::string text, const Words& arguments) {
  Command command = script(std::move(label), std::move(text), arguments);
  command.pace = Pace::slow;
  return command;
}

Target::Target(Context& shared, const std::string& machine, const Call* call) : context(shared), call_(call) {
  if (trim(machine).empty()) return;
  machine_ = context.machines({.machine = machine}).one(machine);
  if (!machine_.os.empty() && machine_.os != "linux") {
    throw Error(cat(machine_.name, " runs ", machine_.os, ", and this tool is for Linux. Use run_command there."));
  }
}

std::string Target::address() const {
  return is_local() ? "" : context.machines({.machine = machine_.id, .addresses = true}).target();
}

std::optional<double> Target::seconds_left() const {
  if (call_ == nullptr) return 15;
  const auto left = call_->caller().time_left_ms;
  return left ? std::optional(std::max(2.0, (static_cast<double>(*left) / 1000) - 4)) : std::nullopt;
}

Exec::Reply Target::send(const Exec::Request& request) const {
  return call_ != nullptr ? context.exec(request, *call_) : context.exec(request);
}

Exec::Reply Target::attempt(const Command& command) const {
  Exec::Request request = request_for(command);
  request.machine = machine_.id;
  if (command.pace == Pace::quick) request.timeout_seconds = seconds_left();
  Exec::Reply reply = send(request);
  const std::string& program = command.argv.at(0);
  if (reply.exit_code == kNotFound && reply.err.empty()) {
    throw Error(cat(program, " is not installed on ", place(), ". Install the package ", package_of(program), '.'));
  }
  if (command.as.empty() || !sudo_refused(reply)) return reply;

  std::string reason(trim(reply.err));
  if (!is_local()) {
    // Nothing has run. The ssh plugin can give sudo the machine's stored password.
    request.user = command.as;
    try {
      return send(request);
    } catch (const Error& error) {
      if (!contains(error.what(), "sudo")) throw;
      reason = error.what();
    }
  }
  throw Error(cat('`', abridge(command.shown(), 200), "` must run as ", command.as, " on ", place(),
                  ", and sudo refused (", reason, "). Nothing has run. The owner can allow ", program,
                  " without a password in /etc/sudoers.d; toolhost's docs/host.md has the rules."));
}

Exec::Reply Target::run(const Command& command) const {
  Exec::Reply reply = attempt(command);
  const std::string shown = abridge(command.shown(), 300);
  if (reply.timed_out.value_or(false)) throw Error(cat('`', shown, "` did not end in time, and was stopped."));
  if (reply.exit_code.value_or(0) == 0 || std::ranges::count(command.fine, *reply.exit_code) > 0) return reply;
  const bool lacks_right = contains(reply.err, "Permission denied") || contains(reply.err, "Operation not permitted");
  const bool says_enough = command.pace != Pace::kept && !reply.err.empty();
  throw Error(cat('`', shown, "` failed on ", place(), " with exit code ", *reply.exit_code, ":\n",
                  says_enough ? "" : utf8_suffix(reply.out, 2000), trim(reply.err),
                  lacks_right && command.as.empty() ? advice_on_rights(command.argv[0] == "sh") : ""));
}

std::string Target::advice_on_rights(bool for_files) const {
  return cat("\ntoolhost acts there as ", trim(attempt({{"id", "-un"}}).out), ", who lacks the right.",
             for_files ? " File tools never use sudo. The owner can do this as root, or give that account access with "
                         "chown or a group."
                       : "");
}

Error Target::advised(const Error& error) const {
  const std::string_view text = error.what();
  if (matches(text, R"((?s)Cannot .*: (Permission denied|Operation not permitted)\.?)")) {
    return Error{cat(text, advice_on_rights(true))};
  }
  for (const auto& [cause, advice] : kAdvice) {
    if (!captures(text, cause).empty()) return Error{cat(text, '\n', advice)};
  }
  return error;
}

std::string Target::output(const Command& command) const {
  Exec::Reply reply = run(command);
  // stderr may have been cut too, which does not matter.
  if (reply.truncated && contains(reply.out, " bytes left out ...]\n")) {
    throw Error(cat('`', abridge(command.shown(), 200), "` printed more than 8 MB. Ask for less."));
  }
  return std::move(reply.out);
}

JsonDocument Target::json(const Command& command) const {
  const std::string text = output(command);
  try {
    return JsonDocument(trim(text).empty() ? "null" : text);
  } catch (const Error&) {
    throw Error(cat('`', command.shown(), "` gave no JSON on ", place(), ". Update ", package_of(command.argv[0]),
                    " there. It printed: ", abridge(text, 200)));
  }
}

}  // namespace toolhost::host
