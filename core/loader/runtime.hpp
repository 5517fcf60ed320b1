#pragma once

#include <string>

namespace toolhost {

/// What a plugin calls itself.
struct Identity {
  std::string name, version;
};

/// Where a plugin's code runs: in this process, or in a child. Destroying it stops the plugin.
class Runtime {
 public:
  virtual ~Runtime() = default;
  /// Throws Error.
  virtual Identity start() = 0;
};

}  // namespace toolhost
