#include "remote/shell.hpp"

#include <charconv>
#include <toolhost/quote.hpp>

#include "transport/system.hpp"

namespace toolhost::ssh {
namespace {

constexpr std::string_view kReady = "toolhost-ready ";
constexpr std::string_view kPasswordPrompt = "toolhost-password:";

/// It holds no quote, backslash, '!' or line end, so every login shell reads it alike inside single quotes.
/// The marks show where the noise of start-up files ends. IFS starts as a space, a tab and a newline.
constexpr std::string_view kPosixReader =
    R"(toolhost_nl=${IFS#??}; echo toolhost-ready $$ >&2; echo toolhost-ready $$ "${SHELL-}"; )"
    R"(IFS= read -r toolhost_line || exit; eval "$toolhost_line")";

/// Fails in a bash whose start-up files have set options or functions, which a command must not meet.
constexpr std::string_view kIsFreshBash =
    R"([[ $SHELLOPTS = braceexpand:hashall:interactive-comments && ! $BASHOPTS: =~ glob:|globstar|aliases|nocase ]] )"
    R"(&& ! compgen -A function >/dev/null)";
constexpr int kBashIsAltered = 97;

/// It reads byte by byte, to leave the rest of the input to the command.
constexpr std::string_view kPowershellReader = R"(
$ProgressPreference = 'SilentlyContinue'
[Console]::OutputEncoding = $OutputEncoding = [Text.UTF8Encoding]::new($false)
$toolhostInput = [Console]::OpenStandardInput()
while ($true) {
  [Console]::Error.WriteLine("toolhost-ready $PID"); [Console]::Out.WriteLine("toolhost-ready $PID")
  $toolhostLine = [Text.StringBuilder]::new()
  while (($toolhostByte = $toolhostInput.ReadByte()) -ne 10) {
    if ($toolhostByte -lt 0) { exit 0 }
    [void]$toolhostLine.Append([char]$toolhostByte)
  }
  Invoke-Expression ([Text.Encoding]::UTF8.GetString([Convert]::FromBase64String($toolhostLine.ToString())))
})";

std::string posix_command() { return cat("/bin/sh -c '", kPosixReader, '\''); }

/// cmd and PowerShell both leave the quoted part alone. The tail is for a PowerShell login shell, which
/// would turn every failure into 1. -EncodedCommand is no help: it makes PowerShell write errors as XML.
std::string powershell_command() {
  return cat(
      "powershell -NoProfile -NonInteractive -InputFormat None -Command \"Invoke-Expression "
      "([Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('",
      base64(kPowershellReader), "')))\" ; exit $LASTEXITCODE");
}

std::string posix_folder(const std::string& directory) {
  if (directory == "~" || directory.starts_with("~/")) return "\"$HOME\"" + word(directory.substr(1));
  return word(directory.starts_with('/') ? directory : "./" + directory);
}

}  // namespace

Fields<Seat> Seat::fields() {
  return {arg(&Seat::user, "user", ""), arg(&Seat::sudo_password, "sudo_password", ""),
          arg(&Seat::directory, "directory", "")};
}

std::string word(std::string_view text) { return replace_all(quote_posix(text), "\n", R"('"$toolhost_nl"')"); }

Shell::Shell(Connection& connection, const std::string& os, const Deadline& deadline, const std::string& sequel)
    : connection_(connection) {
  const auto takes_sequel = [&] {
    return !sequel.empty() && connection.login_shell.ends_with("/bash") && !connection.login_shell_is_altered;
  };
  if (!takes_sequel()) {
    start_reader(os, deadline);
    if (!takes_sequel()) return;
    finish(deadline);  // Or a connection's first command would differ from the others.
  }
  has_sequel_ =
      start(Dialect::posix, cat(kIsFreshBash, " || exit ", kBashIsAltered, "; ", kPosixReader, "; ", sequel), deadline);
  if (has_sequel_) return;
  connection.login_shell_is_altered = channel_->ending && channel_->ending->code == kBashIsAltered;
  // After a syntax error in the first line too, bash has run nothing. It will say so again.
  start_reader(os, deadline);
}

bool Shell::start(Dialect dialect, const std::string& command, const Deadline& deadline) {
  dialect_ = dialect;
  channel_.reset();
  channel_ = connection_.open(Connection::Start::command, command, deadline);
  const bool ready = await_ready(deadline);
  leader_ = pid_;
  return ready;
}

void Shell::start_reader(const std::string& os, const Deadline& deadline) {
  if (os != "windows" && start(Dialect::posix, "exec " + posix_command(), deadline)) return;
  const std::string said = os == "windows" ? "" : complaint();
  if ((os == "windows" || os.empty()) && start(Dialect::powershell, powershell_command(), deadline)) return;
  throw Failure(Step::shell, cat("The login worked, but the account runs no commands. Check its login shell, "
                                 "any forced command, and the machine's os.",
                                 said.empty() ? complaint() : said));
}

/// The pid in a whole ready line. Takes that line, and all before it, off `stream`.
std::optional<int> Shell::take_ready_line(std::string& stream) {
  while (true) {
    const size_t mark = stream.find(kReady);
    const size_t end = stream.find('\n', mark);
    if (end == std::string::npos) return {};
    int pid = 0;
    const char* const last = stream.data() + end;
    const char* rest = std::from_chars(stream.data() + mark + kReady.size(), last, pid).ptr;
    if (connection_.login_shell.empty()) connection_.login_shell = trim({rest, last});
    stream.erase(0, end + 1);
    // Signalling the group of 0 or 1 would reach far more than the command.
    if (pid > 1) return pid;
  }
}

bool Shell::await_ready(const Deadline& deadline, const std::string& password) {
  Channel& channel = *channel_;
  std::optional<int> on_out;
  std::optional<int> on_err;
  bool password_sent = false;
  connection_.wait_until(deadline, [&] {
    if (!on_out) on_out = take_ready_line(channel.out);
    if (!on_err) on_err = take_ready_line(channel.err);
    if (on_out && on_err) return true;
    // sudo gets the password only when it asks, and only once.
    if (const size_t prompt = channel.err.find(kPasswordPrompt); prompt != std::string::npos && !on_out && !on_err) {
      if (std::exchange(password_sent, true)) throw Error("sudo refused the password. Store the right sudo_password.");
      channel.err.erase(0, prompt + kPasswordPrompt.size());
      channel.unsent += password + '\n';
    }
    return channel.ending.has_value();
  });
  pid_ = on_out.value_or(0);
  return on_out && on_err;
}

std::string Shell::complaint() const {
  const std::string said = join(split(to_utf8(channel_->out + channel_->err), "\r\n"), " ");
  return said.empty() ? "" : cat(" It said: ", utf8_suffix(said, 600));
}

void Shell::take(const Seat& seat, const Deadline& deadline) {
  if (!seat.user.empty()) {
    if (dialect_ != Dialect::posix) throw Error("Running as another user needs sudo, which Windows lacks.");
    const std::string mode = seat.sudo_password.empty() ? "-n" : cat("-S -p ", kPasswordPrompt);
    run(cat("exec sudo ", mode, " -u ", word(seat.user), " -- ", posix_command()));
    if (!await_ready(deadline, seat.sudo_password)) {
      throw Error(cat("Cannot become \"", abridge(seat.user, 80),
                      "\". Allow it in sudoers, and store a sudo_password if sudo wants one.", complaint()));
    }
  }
  if (seat.directory.empty()) return;
  prepare(dialect_ == Dialect::posix
              ? cat("cd ", posix_folder(seat.directory), " || exit")
              : cat("try { Set-Location -ErrorAction Stop -LiteralPath ", quote_powershell(seat.directory),
                    "; [Environment]::CurrentDirectory = $PWD.ProviderPath } "
                    "catch { [Console]::Error.WriteLine($_); exit 1 }"),
          cat("Cannot run in \"", abridge(seat.directory, 400), "\". Name a folder that exists, by its full path."),
          deadline);
}

void Shell::run(std::string_view script) {
  channel_->unsent += cat(dialect_ == Dialect::posix ? std::string(script) : base64(script), '\n');
}

void Shell::prepare(std::string_view script, std::string_view failure, const Deadline& deadline) {
  run(dialect_ == Dialect::posix ? cat(script, "; ", kPosixReader) : std::string(script));
  if (!await_ready(deadline)) throw Error(cat(failure, complaint()));
}

void Shell::finish(const Deadline& deadline) {
  channel_->close_input = true;
  connection_.wait_until(deadline, [&] { return channel_->ending.has_value(); });
}

}  // namespace toolhost::ssh
