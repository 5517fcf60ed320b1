#include "supervisor/child.hpp"

#include <fcntl.h>
#include <pty.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "common/files.hpp"
#include "common/linux_processes.hpp"

namespace toolhost::processes {
namespace {

constexpr winsize kTerminalSize{.ws_row = 40, .ws_col = 120, .ws_xpixel = 0, .ws_ypixel = 0};

struct Pipe {
  Fd reader, writer;
};

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw system_failure("Cannot make a pipe");
  return {Fd(ends[0]), Fd(ends[1])};
}

Fd without_blocking(Fd fd) {
  fcntl(fd.get(), F_SETFL, O_NONBLOCK);
  return fd;
}

Fd copy_of(const Fd& fd) { return Fd(fcntl(fd.get(), F_DUPFD_CLOEXEC, 0)); }

/// Each of these two fills in our ends, and returns the child's stdin, stdout and stderr.
std::array<Fd, 3> connect_pipes(Child& child, bool has_input) {
  Pipe input = has_input ? make_pipe() : Pipe{open_file("/dev/null", O_RDONLY), Fd()};
  Pipe out = make_pipe();
  Pipe err = make_pipe();
  if (has_input) child.input = without_blocking(std::move(input.writer));
  child.outputs = {without_blocking(std::move(out.reader)), without_blocking(std::move(err.reader))};
  return {std::move(input.reader), std::move(out.writer), std::move(err.writer)};
}

std::array<Fd, 3> connect_terminal(Child& child) {
  int ours = -1;
  int theirs = -1;
  if (openpty(&ours, &theirs, nullptr, nullptr, &kTerminalSize) != 0) throw system_failure("Cannot open a terminal");
  child.terminal = copy_of(Fd(theirs));
  child.input = without_blocking(copy_of(Fd(ours)));
  child.outputs[0] = copy_of(child.input);
  return {copy_of(child.terminal), copy_of(child.terminal), copy_of(child.terminal)};
}

/// Puts sudo before the command. A password goes through sudo's helper, here cat, whose one argument is
/// the prompt. On stdin, it would reach the command whenever sudo did not ask.
void wrap_in_sudo(Launch& launch, Child& child) {
  std::vector<std::string> sudo{"sudo", cat("--user=", launch.user)};
  for (const auto& [name, value] : launch.env) sudo.push_back(cat("--preserve-env=", name));
  if (launch.sudo_password.empty()) {
    sudo.emplace_back("--non-interactive");
  } else {
    Pipe pipe = make_pipe();
    if (!write_all(pipe.writer.get(), launch.sudo_password + '\n')) throw system_failure("Cannot pass the password");
    child.password = std::move(pipe.reader);
    launch.env["SUDO_ASKPASS"] = "/bin/cat";
    sudo.insert(sudo.end(), {"--askpass", cat("--prompt=/proc/", getpid(), "/fd/", child.password.get())});
  }
  sudo.emplace_back("--");
  launch.argv.insert(launch.argv.begin(), sudo.begin(), sudo.end());
}

std::string find_program(const Launch& launch) {
  const std::string& name = launch.argv.at(0);
  if (name.contains('/')) return name;
  for (const std::string_view folder : split(launch.search_path(), ':')) {
    std::string path = cat(folder.starts_with('/') ? "" : launch.directory + '/', folder, '/', name);
    struct stat facts{};
    if (stat(path.c_str(), &facts) == 0 && S_ISREG(facts.st_mode) && access(path.c_str(), X_OK) == 0) return path;
  }
  throw Error(cat("There is no program \"", name, "\" in the PATH ", launch.search_path(),
                  ". Install it, or set search_path under [plugins.processes]."));
}

/// Points into `launch`'s strings, `storage` and our own environment.
std::vector<char*> environment_of(const Launch& launch, std::vector<std::string>& storage) {
  std::map<std::string, std::string> added = launch.env;
  added.emplace("PATH", launch.path);
  added.emplace("PWD", launch.directory);
  if (launch.pty) added.emplace("TERM", "xterm-256color");
  for (const auto& [name, value] : added) storage.push_back(cat(name, '=', value));

  std::vector<char*> pointers;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!added.contains(std::string(text.substr(0, text.find('='))))) pointers.push_back(*entry);
  }
  for (std::string& entry : storage) pointers.push_back(entry.data());
  pointers.push_back(nullptr);
  return pointers;
}

struct Image {
  const char* program;
  char* const* argv;
  char* const* environment;
  const char* directory;
  std::array<int, 3> streams;
  bool pty;
  volatile int error = 0;
  volatile bool entered_directory = false;
};

[[noreturn]] void become(Image& image) {
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (int target = 0; target < 3; ++target) dup2(image.streams[target], target);
  if (image.pty) ioctl(STDIN_FILENO, TIOCSCTTY, 0);
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  if (chdir(image.directory) == 0) {
    image.entered_directory = true;
    execve(image.program, image.argv, image.environment);
  }
  image.error = errno;
  _exit(127);
}

/// posix_spawn can give neither a controlling terminal nor a parent-death signal. vfork is sound here: this
/// program has one thread and no signal handlers.
[[gnu::noinline]] pid_t start(Image& image) {
  const pid_t pid = vfork();  // NOLINT(bugprone-unsafe-functions)
  if (pid == 0) become(image);
  return pid;
}

}  // namespace

Child start_child(const Launch& launch, bool has_input) {
  Child child;
  Launch actual = launch;
  if (!launch.user.empty()) wrap_in_sudo(actual, child);
  const std::string program = find_program(actual);
  std::vector<char*> argv;
  argv.reserve(actual.argv.size() + 1);
  for (std::string& argument : actual.argv) argv.push_back(argument.data());
  argv.push_back(nullptr);
  std::vector<std::string> added;
  const std::vector<char*> environment = environment_of(actual, added);
  const std::array<Fd, 3> streams = launch.pty ? connect_terminal(child) : connect_pipes(child, has_input);

  Image image{.program = program.c_str(),
              .argv = argv.data(),
              .environment = environment.data(),
              .directory = launch.directory.c_str(),
              .streams = {streams[0].get(), streams[1].get(), streams[2].get()},
              .pty = launch.pty};
  child.pid = start(image);
  if (child.pid < 0) throw system_failure("Cannot start a process");
  if (image.error == 0) return child;
  waitpid(child.pid, nullptr, 0);
  errno = image.error;
  throw system_failure(image.entered_directory ? cat("Cannot start ", program)
                                               : cat("Cannot enter ", launch.directory));
}

bool signal_through_sudo(const Launch& launch, int signal) {
  constexpr milliseconds kTimeForSudo{5000};
  std::string pids;
  for (const Process& process : descendants(getpid())) {
    if (process.parent == getpid() && kill(process.pid, 0) != 0) pids += cat(' ', process.pid);
  }
  if (pids.empty()) return true;
  const Launch killer{.argv = {"/bin/sh", "-c", cat("kill -s ", sigabbrev_np(signal), pids)},
                      .directory = "/",
                      .path = launch.path,
                      .user = launch.user,
                      .sudo_password = launch.sudo_password};
  try {
    const Child child = start_child(killer, false);
    return reap(child.pid, kTimeForSudo) == 0;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace toolhost::processes
