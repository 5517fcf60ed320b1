#pragma once

#include <string>
#include <vector>

#include "core/backup/manifest.hpp"
#include "core/config/config_file.hpp"
#include "core/store/database.hpp"

namespace toolhost::backup {

/// Adapts the paths in a backup of `source` to `destination`. It changes only those known to be local: a path in a
/// button's command or a plugin's settings may be another machine's.
class Relocation {
 public:
  Relocation(Installation source, Installation destination)
      : source_(std::move(source)), destination_(std::move(destination)) {}

  /// The state directory that the backup's config names, for this account.
  static std::string resolve_state_directory(const Installation& source, const ConfigFile& config);

  /// The config's `text` with the core's path keys adapted. Appends a sentence to `notes` for each change, and for
  /// paths that need a review.
  std::string relocate_config(std::string_view text, std::vector<std::string>& notes) const;
  /// The same for plugins' documents and the stored settings.
  void relocate_documents(Sql& sql, std::vector<std::string>& notes) const;

 private:
  std::string relocate_path(const std::string& path) const;
  bool is_home_changed() const;

  Installation source_, destination_;
};

}  // namespace toolhost::backup
