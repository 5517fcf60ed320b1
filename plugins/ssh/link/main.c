/* Stands in for work that the ssh plugin does elsewhere, so that a supervisor can treat it as any command.
 *
 * It hands its three streams to the abstract socket that it is given, and passes on each signal as one byte.
 * Three bytes come back in the end: an exit code, a signal to die of, and whether to leave a child that goes on. */
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int plugin;

static void pass_on(int number) {
  const char byte = (char)number;
  send(plugin, &byte, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static int connect_to(const char* name) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  const size_t size = strnlen(name, sizeof address.sun_path - 1);
  memcpy(address.sun_path + 1, name, size);
  plugin = socket(AF_UNIX, SOCK_STREAM, 0);
  return connect(plugin, (struct sockaddr*)&address, (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + size));
}

static int hand_over_streams(void) {
  const int streams[] = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof streams)] = {0};
  struct iovec byte = {.iov_base = "", .iov_len = 1};
  struct msghdr message = {.msg_iov = &byte, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
  struct cmsghdr* header = CMSG_FIRSTHDR(&message);
  *header = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof streams), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  memcpy(CMSG_DATA(header), streams, sizeof streams);
  return sendmsg(plugin, &message, MSG_NOSIGNAL) == 1 ? 0 : -1;
}

int main(int argc, char** argv) {
  if (argc != 2 || connect_to(argv[1]) != 0 || hand_over_streams() != 0) {
    fputs("[toolhost: the ssh plugin is not waiting for this command, so it has not run]\n", stderr);
    return 255;
  }
  const struct sigaction action = {.sa_handler = pass_on, .sa_flags = SA_RESTART};
  sigaction(SIGTERM, &action, nullptr);
  sigaction(SIGINT, &action, nullptr);

  unsigned char ending[3];
  do {
    if (recv(plugin, ending, sizeof ending, MSG_WAITALL) != sizeof ending) {
      fputs("[toolhost: the process that held the connection has exited, so the outcome is unknown]\n", stderr);
      return 255;
    }
  } while (ending[2] != 0 && fork() == 0);
  if (ending[1] != 0) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(ending[1], SIG_DFL);
    raise(ending[1]);
  }
  return ending[0];
}
