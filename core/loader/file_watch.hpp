#pragma once

#include <map>
#include <set>
#include <string>
#include <toolhost/posix.hpp>
#include <vector>

namespace toolhost {

/// Notices when files are saved, replaced or created, through inotify.
class FileWatch {
 public:
  /// Where the system has no inotify instance left, it says so once and notices nothing.
  FileWatch();

  /// Replaces what is watched. Call it again after a change, since folders come and go.
  void watch(const std::vector<std::string>& files);
  /// Readable when there may be a change.
  int fd() const { return inotify_.get(); }
  /// Whether any of the events so far concerns the files.
  bool take_changes();

 private:
  void watch_name(const std::string& path);

  Fd inotify_;
  std::map<int, std::set<std::string>> names_;  // In each watched folder.
};

}  // namespace toolhost
