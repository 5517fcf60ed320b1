#include "commands/reaper.hpp"

#include <sys/epoll.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>
#include <toolhost/posix.hpp>

namespace toolhost::processes {
namespace {

[[noreturn]] void reap_for_ever(int children) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  while (true) {
    epoll_event event{};
    if (epoll_wait(children, &event, 1, -1) != 1) continue;
    const Fd child(event.data.fd);
    epoll_ctl(children, EPOLL_CTL_DEL, child.get(), nullptr);
    siginfo_t ending{};
    waitid(P_PIDFD, child.get(), &ending, WEXITED);
  }
}

int start_reaper() {
  const int children = epoll_create1(EPOLL_CLOEXEC);
  if (children < 0) throw system_failure("Cannot watch child processes");
  std::thread(reap_for_ever, children).detach();
  return children;
}

}  // namespace

void reap_when_ended(pid_t child) {
  static const int children = start_reaper();
  Fd watched = watch_process(child);
  epoll_event event{.events = EPOLLIN, .data = {.fd = watched.get()}};
  if (!watched || epoll_ctl(children, EPOLL_CTL_ADD, watched.get(), &event) != 0) {
    throw system_failure("Cannot watch a child process");
  }
  (void)watched.release();
}

}  // namespace toolhost::processes
