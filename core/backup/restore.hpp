#pragma once

#include <string>
#include <toolhost/error.hpp>
#include <vector>

namespace toolhost::backup {

/// The state has been replaced, but not the config.
class PartialRestoreError : public Error {
 public:
  using Error::Error;
};

struct RestoreReport {
  std::string created;          // When the backup was made.
  std::string state_directory;  // The destination.
  std::string saved_directory;  // Holds what was replaced. Empty if there was nothing.
  std::vector<std::string> notes;
};

/// Replaces the config and the state with those in `source_path`: an archive, or the `saved_directory` of an earlier
/// restore. `config_option` is the value of --config. Any exception but PartialRestoreError means that nothing
/// was replaced.
RestoreReport restore_installation(const std::string& source_path, const std::string& config_option);

}  // namespace toolhost::backup
