#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "core/store/approvals.hpp"
#include "core/store/audit.hpp"
#include "core/store/documents.hpp"
#include "core/store/tokens.hpp"
#include "core/store/vault.hpp"

namespace toolhost {

struct FileIdentity {
  std::string path;
  dev_t device;
  ino_t inode;
};

/// Throws DamagedStoreError if the database file in `directory` is missing or empty, and otherwise returns its path.
std::string require_store_file(const std::string& directory);

/// Everything in the state folder. Any number of processes may have it open.
struct State {
  /// Creates the directory and the store on first use. Throws Error, also if the store is damaged or was deleted.
  explicit State(std::string path);

  /// Throws Error if calls must be refused: the key does not match, or `changes` is detached. It makes no system call
  /// while neither has changed.
  void require_usable() { vault.masker(); }
  /// Detaches `changes` if one of the files that this process has open is no longer at its path. Other processes would
  /// write elsewhere, so that this one would miss a revocation or a pause, and they would miss its audit rows.
  void detach_if_replaced();
  /// `event` says what happened to `path`, such as "was overwritten".
  void detach(const std::string& path, std::string_view event);

  const std::string folder;
  Changes changes;
  Database database;
  std::vector<FileIdentity> open_files;
  Documents documents{database, changes};
  Audit audit{database, changes, folder};
  Tokens tokens{database, changes};
  Vault vault{database, changes, folder + "/secret.key"};
  Approvals approvals{database, changes, audit, folder + "/watchers"};
};

}  // namespace toolhost
