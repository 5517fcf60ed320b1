#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "common/linux_processes.hpp"

namespace toolhost::processes {

/// The TCP ports that are listened on, read from /proc once, when first needed. Nothing connects to them.
class Listeners {
 public:
  /// In order, once each.
  std::vector<int> ports_of(const std::vector<Process>& tree);
  bool anyone_on(int port);

 private:
  const std::map<uint64_t, int>& ports_by_inode();

  std::optional<std::map<uint64_t, int>> table_;
};

}  // namespace toolhost::processes
