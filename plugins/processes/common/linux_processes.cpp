#include "common/linux_processes.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <toolhost/text.hpp>

#include "common/files.hpp"

namespace toolhost::processes {
namespace {

void add_children(const Process& parent, pid_t supervisor, std::vector<Process>& found) {
  const std::string tasks = cat("/proc/", parent.pid, "/task/");
  const auto add_children_of_thread = [&](const std::string& thread) {
    const std::string children = read_or_empty(cat(tasks, thread, "/children"));
    for (const std::string_view pid : split(children, ' ')) {
      const auto child = find_process(leading_number<pid_t>(pid));
      // With any other parent, the pid has gone to a stranger since the list was read.
      if (child && (child->parent == parent.pid || child->parent == supervisor)) found.push_back(*child);
    }
  };
  if (parent.threads == 1) return add_children_of_thread(cat(parent.pid));
  for (const std::string& thread : names_in(tasks)) add_children_of_thread(thread);
}

std::string identity(const Process& process) {
  static const std::string boot = read_or_empty("/proc/sys/kernel/random/boot_id").substr(0, 8);
  return cat(process.pid, '-', process.start_ticks, '-', boot);
}

}  // namespace

std::optional<Process> find_process(pid_t pid) {
  const std::string stat = read_or_empty(cat("/proc/", pid, "/stat"));
  // The program's name may hold anything, so fields are counted from its end. proc(5) numbers them.
  const auto fields = split(std::string_view(stat).substr(stat.rfind(')') + 1), ' ');
  if (fields.size() < 22) return std::nullopt;
  const auto field = [&](size_t number) { return leading_number<uint64_t>(fields[number - 3]); };
  return Process{.pid = pid,
                 .parent = static_cast<pid_t>(field(4)),
                 .group = static_cast<pid_t>(field(5)),
                 .zombie = fields[0] == "Z",
                 .threads = field(20),
                 .start_ticks = field(22),
                 .cpu_ticks = field(14) + field(15) + field(16) + field(17),
                 .resident_pages = field(24)};
}

std::vector<Process> descendants(pid_t supervisor) {
  std::vector<Process> found;
  add_children({.pid = supervisor, .threads = 1}, supervisor, found);
  for (size_t next = 0; next < found.size(); ++next) add_children(Process(found[next]), supervisor, found);
  return found;
}

void send_signal(const Process& process, int signal) {
  // The descriptor pins whoever has the pid now, and the start time then tells who that is.
  const Fd pinned = watch_process(process.pid);
  const auto now = find_process(process.pid);
  if (pinned && now && now->start_ticks == process.start_ticks) {
    syscall(SYS_pidfd_send_signal, pinned.get(), signal, nullptr, 0);
  }
}

std::string identity_of(pid_t pid) { return identity(find_process(pid).value_or(Process{})); }

bool is_alive(const std::string& name) {
  const auto process = find_process(leading_number<pid_t>(name));
  return process && !process->zombie && identity(*process) == name;
}

}  // namespace toolhost::processes
