// Space that deleted files keep for as long as a process has them open.
#pragma once

#include "files/disk.hpp"

namespace toolhost::host {

/// Who keeps such space on the folder's file system, and what to do. `counted` is what du found in the folder.
std::string note_on_held_space(const Target& target, const Spot& folder, int64_t counted);

/// Made before a deletion, to tell afterwards whether it freed the space.
class SpaceWatch {
 public:
  SpaceWatch(const Target& target, const Spot& doomed);
  /// Empty if nothing keeps it.
  std::string note() const;

 private:
  const Target& target_;
  Spot doomed_;
  int64_t used_ = 0, expected_ = 0;
};

}  // namespace toolhost::host
