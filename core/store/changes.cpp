#include "core/store/changes.hpp"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <toolhost/text.hpp>
#include <utility>

#include "core/base/files.hpp"
#include "core/base/log.hpp"

namespace toolhost {
namespace {

constexpr size_t kFileBytes = 4096;
/// A process that cannot count its own announcements may miss one, so it looks this often.
constexpr seconds kReadOnlyWait{1};

/// With an `address`, it replaces the mapping there in one step.
std::atomic<uint32_t>* map(const Fd& file, int protection, void* address, const std::string& path) {
  void* memory =
      mmap(address, kFileBytes, protection, MAP_SHARED | (address != nullptr ? MAP_FIXED : 0), file.get(), 0);
  if (memory == MAP_FAILED) throw system_failure(cat("Cannot map ", path));
  return static_cast<std::atomic<uint32_t>*>(memory);
}

bool is_whole(const Fd& file) { return std::cmp_greater_equal(lseek(file.get(), 0, SEEK_END), kFileBytes); }

Fd open_for_writing(const std::string& path) {
  Fd file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  // Allocated now, so that a full disk is an error here and not a SIGBUS later.
  if (file) {
    // Locked, so that only the first process allocates: StateWatcher takes a later modification for an overwrite.
    flock(file.get(), LOCK_EX);
    const int error = is_whole(file) ? 0 : posix_fallocate(file.get(), 0, kFileBytes);
    flock(file.get(), LOCK_UN);
    errno = error;
  }
  if (errno == 0) return file;
  throw Error(cat(system_failure(cat("Cannot write ", path)).what(),
                  " Check the free space and the permissions of the state folder."));
}

struct TruncationHandler {
  std::atomic<const char*> mapping;
  std::atomic<int> descriptor;
  struct sigaction previous_action;
} truncation_handler;

/// Returning repeats the access: on the file's new page, or else under the previous action.
void handle_bus_error(int signal_number, siginfo_t* signal_info, void* /*context*/) {
  const int saved_errno = errno;
  const auto* address = static_cast<const char*>(signal_info->si_addr);
  const char* mapping = truncation_handler.mapping;
  const bool is_in_mapping = address >= mapping && address < mapping + kFileBytes;
  if (!is_in_mapping || fallocate(truncation_handler.descriptor, 0, 0, kFileBytes) != 0) {
    sigaction(signal_number, &truncation_handler.previous_action, nullptr);
    if (signal_info->si_code <= 0) raise(signal_number);  // Sent by a process, so no access would repeat it.
  }
  errno = saved_errno;
}

}  // namespace

Changes::Changes(std::string path) : path_(std::move(path)) {
  try {
    require_writable();
  } catch (const Error&) {
    // Still shared: the folder may be read-only to this process alone, and a revoked token must stop working here too.
    const Fd file(open(path_.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file || !is_whole(file)) throw;
    counters_ = map(file, PROT_READ, nullptr, path_);
  }
}

Changes::~Changes() { munmap(counters_, kFileBytes); }

void Changes::require_writable() {
  if (writable_) return;
  file_ = open_for_writing(path_);
  auto* mapped = map(file_, PROT_READ | PROT_WRITE, counters_, path_);
  if (counters_ == nullptr) counters_ = mapped;
  writable_ = true;
}

void Changes::announce(Topic topic) {
  if (writable_) counter(topic).fetch_add(1);
  syscall(SYS_futex, &counter(topic), FUTEX_WAKE, INT_MAX);
}

void Changes::announce_all() {
  for (const Topic topic : {Topic::tokens, Topic::secrets, Topic::approvals, Topic::audit, Topic::documents})
    announce(topic);
}

void Changes::wait(Topic topic, uint32_t seen, milliseconds time) const {
  if (!writable_) time = std::min<milliseconds>(time, kReadOnlyWait);
  const timespec timeout{time.count() / 1000, time.count() % 1000 * 1'000'000};
  syscall(SYS_futex, &counter(topic), FUTEX_WAIT, seen, &timeout);
}

void Changes::detach(std::string reason) {
  std::call_once(detach_once_, [&] {
    detach_reason_ = std::move(reason);
    is_detached_.store(true, std::memory_order_release);
    announce_all();
  });
}

void Changes::require_attached() const {
  if (is_detached()) throw Error(detach_reason_);
}

void Changes::install_truncation_handler() const {
  truncation_handler.mapping = reinterpret_cast<const char*>(counters_);
  truncation_handler.descriptor = file_.get();
  struct sigaction action{};
  action.sa_sigaction = handle_bus_error;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, &truncation_handler.previous_action);
}

ChangeWatcher::ChangeWatcher(Changes& changes, Topic topic, std::function<void()> react)
    : changes_(changes),
      topic_(topic),
      thread_([this, seen = changes.count(topic), react = std::move(react)]() mutable {
        while (!stopping_) {
          changes_.wait(topic_, seen, std::chrono::days(1));
          seen = changes_.count(topic_);
          try {
            if (!stopping_) react();
          } catch (const std::exception& error) {
            log(LogLevel::error, error.what());
          }
        }
      }) {}

ChangeWatcher::~ChangeWatcher() {
  stopping_ = true;
  changes_.announce(topic_);
  thread_.join();
}

}  // namespace toolhost
