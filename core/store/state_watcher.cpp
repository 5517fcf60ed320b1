#include "core/store/state_watcher.hpp"

#include <fcntl.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>

#include "core/base/files.hpp"
#include "core/base/log.hpp"

namespace toolhost {
namespace {

/// For what inotify does not report: a renamed ancestor, a changed symbolic link, a mount, or no free instance.
constexpr seconds kStatePollInterval{1};

/// A detached process holds a read lock on the first byte of the state directory.
struct flock make_detachment_lock(short type) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = 0, .l_len = 1, .l_pid = 0};
}

}  // namespace

bool has_detached_process(const std::string& state_directory) {
  const Fd directory(open(state_directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  struct flock lock = make_detachment_lock(F_WRLCK);
  return directory && fcntl(directory.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

StateWatcher::StateWatcher(State& state) : state_(state), inotify_(inotify_init1(IN_CLOEXEC | IN_NONBLOCK)) {
  state.changes.install_truncation_handler();
  inotify_add_watch(inotify_.get(), state.folder.c_str(),
                    IN_DELETE | IN_MOVE | IN_CLOSE_WRITE | IN_ATTRIB | IN_DELETE_SELF | IN_MOVE_SELF);
  // toolhost writes this file only through its mapping, which raises no event.
  changes_watch_ = inotify_add_watch(inotify_.get(), (state.folder + "/changes").c_str(), IN_MODIFY);
  thread_ = std::thread([this] { watch_files(); });
}

StateWatcher::~StateWatcher() {
  stop_requested_.set();
  thread_.join();
}

void StateWatcher::watch_files() {
  std::optional<std::string> key_stamp;
  std::string logged_error;
  do {
    if (read_overwrite_events()) state_.detach(state_.folder + "/changes", "was overwritten");
    state_.database.detect_overwrite();
    state_.detach_if_replaced();
    if (state_.changes.is_detached()) publish_detachment();
    if (std::string stamp = file_stamp(state_.folder + "/secret.key"); stamp != key_stamp) {
      key_stamp = std::move(stamp);
      state_.vault.invalidate_key();
    }
    try {
      state_.require_usable();
      logged_error.clear();
    } catch (const Error& error) {
      if (std::exchange(logged_error, error.what()) != error.what()) log(LogLevel::error, error.what());
    }
  } while (wait_readable({stop_requested_.fd(), inotify_.get()}, kStatePollInterval) != stop_requested_.fd());
}

/// Opens the directory by its path each time, since it can be created or replaced again.
void StateWatcher::publish_detachment() {
  Fd directory(open(state_.folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  struct flock lock = make_detachment_lock(F_RDLCK);
  if (directory && fcntl(directory.get(), F_OFD_SETLK, &lock) == 0) detachment_lock_ = std::move(directory);
}

/// Drains the queue, and returns whether `changes` was modified.
bool StateWatcher::read_overwrite_events() {
  bool is_overwritten = false;
  alignas(inotify_event) std::array<char, 4096> buffer;
  for (ssize_t size = 0; (size = read(inotify_.get(), buffer.data(), buffer.size())) > 0;) {
    for (ssize_t offset = 0; offset < size;) {
      const auto* event = reinterpret_cast<const inotify_event*>(buffer.data() + offset);
      is_overwritten = is_overwritten || (event->wd == changes_watch_ && (event->mask & IN_MODIFY) != 0);
      offset += static_cast<ssize_t>(sizeof(inotify_event) + event->len);
    }
  }
  return is_overwritten;
}

}  // namespace toolhost
