#pragma once

#include <string>
#include <utility>
#include <vector>

namespace toolhost::backup {

/// A series of renames, which the destructor reverts unless it was committed.
class MoveJournal {
 public:
  MoveJournal() = default;
  MoveJournal(const MoveJournal&) = delete;
  MoveJournal& operator=(const MoveJournal&) = delete;
  ~MoveJournal();

  /// Does nothing if `source` does not exist. Creates the parents of `destination`. Throws Error.
  void move_path(const std::string& source, const std::string& destination);
  void commit() { moves_.clear(); }

 private:
  std::vector<std::pair<std::string, std::string>> moves_;
};

}  // namespace toolhost::backup
