#include "commands/launcher.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "commands/environment.hpp"
#include "commands/reaper.hpp"
#include "commands/run.hpp"
#include "common/linux_processes.hpp"

namespace toolhost::processes {
namespace {

constexpr size_t kMaxIdleSupervisors = 16;

/// Linux takes no longer argument or variable.
constexpr size_t kMaxWordBytes = 131071;

void check_word(std::string_view what, std::string_view word) {
  if (word.contains('\0')) throw Error(cat(what, " holds a NUL character. Remove it."));
  if (word.size() > kMaxWordBytes) {
    throw Error(cat(what, " is longer than ", kMaxWordBytes, " bytes. Pass long text on stdin."));
  }
}

}  // namespace

void check_request(const Exec::Request& request) {
  if (request.argv.empty() && trim(request.command).empty()) throw Error("The command is empty. Say what to run.");
  if (!request.argv.empty() && !request.command.empty()) throw Error("Give either command or argv, not both.");
  check_word("The command", request.command);
  check_word("The folder", request.directory);
  check_word("The user", request.user);
  for (const std::string& argument : request.argv) check_word("An argument", argument);
  for (const auto& [name, value] : request.env) {
    if (name.empty() || name.contains('=')) {
      throw Error(cat("env: \"", abridge(name, 60), R"(" is not a variable's name. Write it as {"NAME": "value"}.)"));
    }
    check_word(cat("The variable ", abridge(name, 60)), cat(name, '=', value));
  }
}

Launcher::Launcher(Settings settings, const std::string& plugin_dir)
    : settings_(std::move(settings)), program_(std::filesystem::absolute(plugin_dir + "/toolhost-supervisor")) {}

Launch Launcher::prepare(const Exec::Request& request) {
  check_request(request);
  Launch launch{.argv = request.argv,
                .directory = resolve_directory(request.directory),
                .env = request.env,
                .path = search_path(),
                .user = request.user,
                .sudo_password = request.sudo_password};
  if (launch.argv.empty()) launch.argv = {expand_home(settings_.shell), "-c", request.command};
  if (request.timeout_seconds) launch.timeout_ms = std::llround(*request.timeout_seconds * 1000);
  return launch;
}

const std::string& Launcher::search_path() {
  std::call_once(path_found_, [&] {
    if (!settings_.search_path.empty()) {
      std::vector<std::string> folders;
      std::ranges::transform(settings_.search_path, std::back_inserter(folders), expand_home);
      path_ = join(folders, ":");
      return;
    }
    const std::string inherited = variable("PATH");
    path_ = with_usual_folders({is_bare_path(inherited) ? ask_login_shell_for_path() : "", inherited});
  });
  return path_;
}

std::string Launcher::ask_login_shell_for_path() {
  constexpr std::string_view kMark = "\nPATH=";
  const std::string shell = variable("SHELL");
  try {
    Run run(take());
    // Interactive as well, since version managers add themselves in files that only such a shell reads.
    run.launch({.argv = {shell.empty() ? "/bin/sh" : shell, "-l", "-i", "-c", "echo; exec /usr/bin/env"},
                .directory = "/",
                .path = with_usual_folders({variable("PATH")}),
                .timeout_ms = 3000,
                .capture_bytes = size_t{1} << 20U});
    const std::string output = run.await_report().streams[0].head;
    const size_t mark = output.rfind(kMark);
    if (mark == std::string::npos) return {};
    const size_t start = mark + kMark.size();
    return output.substr(start, output.find('\n', start) - start);
  } catch (const Error&) {
    return {};  // A broken shell costs only the folders that it would have added.
  }
}

Attachment Launcher::take() {
  {
    const std::lock_guard lock(mutex_);
    while (!idle_.empty()) {
      Attachment supervisor = std::move(idle_.back());
      idle_.pop_back();
      const bool has_gone = wait_readable({supervisor.socket.get()}, milliseconds(0)) >= 0;
      if (!has_gone) return supervisor;
    }
  }
  auto [ours, theirs] = socket_pair();
  const pid_t pid = spawn({.argv = {program_, cat(getpid())},
                           .environment = inherited_environment(settings_.pass_env),
                           .directory = "/",
                           .descriptors = {-1, -1, -1, theirs.get()}});
  Attachment supervisor{std::move(ours), identity_of(pid)};
  reap_when_ended(pid);
  return supervisor;
}

void Launcher::give_back(Attachment supervisor) {
  const std::lock_guard lock(mutex_);
  if (idle_.size() < kMaxIdleSupervisors) idle_.push_back(std::move(supervisor));
}

}  // namespace toolhost::processes
