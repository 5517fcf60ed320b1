#include "core/loader/file_watch.hpp"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "core/base/log.hpp"

namespace toolhost {

FileWatch::FileWatch() : inotify_(inotify_init1(IN_CLOEXEC | IN_NONBLOCK)) {
  if (!inotify_) log(LogLevel::warning, system_failure("Files are not watched, so reload with SIGHUP").what());
}

void FileWatch::watch(const std::vector<std::string>& files) {
  for (auto& [folder, names] : names_) names.clear();
  for (const std::string& file : files) {
    watch_name(file);
    // Behind a symbolic link, as dotfile managers make, it is the target that gets saved.
    std::error_code unresolved;
    if (const auto target = std::filesystem::weakly_canonical(file, unresolved); !unresolved) watch_name(target);
  }
  std::erase_if(names_, [this](const auto& folder) {
    if (folder.second.empty()) inotify_rm_watch(fd(), folder.first);
    return folder.second.empty();
  });
}

/// Editors and linkers replace files, so it is the folder that is watched: the nearest one that exists.
void FileWatch::watch_name(const std::string& path) {
  constexpr uint32_t kEvents = IN_CLOSE_WRITE | IN_MOVED_TO | IN_CREATE | IN_DELETE_SELF | IN_MOVE_SELF;
  for (std::filesystem::path child = path; child.has_filename(); child = child.parent_path()) {
    if (const int folder = inotify_add_watch(fd(), child.parent_path().c_str(), kEvents); folder >= 0) {
      names_[folder].insert(child.filename());
      return;
    }
  }
}

bool FileWatch::take_changes() {
  bool changed = false;
  alignas(inotify_event) std::array<char, 8192> events;
  for (ssize_t size = 0; (size = read(fd(), events.data(), events.size())) > 0;) {
    for (const char* at = events.data(); at < events.data() + size;) {
      const auto* event = reinterpret_cast<const inotify_event*>(at);
      const auto folder = names_.find(event->wd);
      const bool concerns_us = folder != names_.end() && (event->len == 0 || folder->second.contains(event->name));
      changed = changed || concerns_us || (event->mask & IN_Q_OVERFLOW) != 0;
      at += sizeof(inotify_event) + event->len;
    }
  }
  return changed;
}

}  // namespace toolhost
