#include "core/base/process.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <toolhost/text.hpp>

namespace toolhost {
namespace {

const Signals* installed = nullptr;
std::atomic<bool> shutdown_started = false;

void on_signal(int number) {
  const int saved = errno;
  if (number != SIGPIPE) (number == SIGHUP ? installed->hangup : installed->stop).set();
  errno = saved;
}

void catch_signal(int number) {
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  sigaction(number, &action, nullptr);
}

}  // namespace

StandardStreams take_standard_streams() {
  StandardStreams streams{Fd(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)), Fd(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3))};
  dup2(Fd(open("/dev/null", O_RDONLY | O_CLOEXEC)).get(), STDIN_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  (void)setvbuf(stdout, nullptr, _IOLBF, 0);
  return streams;
}

const Signals& Signals::caught() {
  static const Signals& signals = *[] {
    installed = new Signals;
    for (const int number : {SIGTERM, SIGINT, SIGHUP}) catch_signal(number);
    return installed;
  }();
  return signals;
}

void mark_shutting_down() { shutdown_started = true; }

bool is_shutting_down() { return shutdown_started; }

void survive_broken_pipes() { catch_signal(SIGPIPE); }

void exit_now(int code) {
  (void)fflush(stdout);
  _exit(code);
}

std::string describe_exit(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return cat("exited with code ", WEXITSTATUS(wait_status));
  const int number = WTERMSIG(wait_status);
  if (sigabbrev_np(number) == nullptr) return cat("was killed by signal ", number);
  return cat("was killed by SIG", sigabbrev_np(number), " (", sigdescr_np(number), ")");
}

}  // namespace toolhost
