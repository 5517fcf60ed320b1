#pragma once

#include <cstdint>
#include <string>
#include <toolhost/fields.hpp>

namespace toolhost::backup {

/// Where an installation keeps its files. All paths are absolute.
struct Installation {
  std::string home_directory{};
  std::string config_path{};
  std::string state_directory{};
  std::string real_state_directory{};  // With symbolic links resolved, as plugins record it.

  /// For this process's account.
  static Installation describe_local(std::string config_path, std::string state_directory);
  static Fields<Installation> fields();
};

struct Manifest {
  int64_t format = 1;
  std::string toolhost_version{};
  std::string created{};
  Installation installation{};

  static Fields<Manifest> fields();
};

/// Both throw Error.
void write_manifest(const std::string& directory, const Installation& installation);
Manifest read_manifest(const std::string& directory);

}  // namespace toolhost::backup
