#include "core/store/state.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <filesystem>

#include "core/base/files.hpp"
#include "core/store/format.hpp"

namespace toolhost {
namespace {

/// The database file appears complete or not at all, so an empty one is always damage and never a first start.
void create_store(const std::string& directory) {
  const Fd lock(open(directory.c_str(), O_RDONLY | O_CLOEXEC));
  flock(lock.get(), LOCK_EX);
  for (const char* name : {"/toolhost.db", "/toolhost.db-wal", "/changes"}) {
    if (path_exists(directory + name)) return;  // Created by a concurrent start, or left by a store that was deleted.
  }
  const std::string staging_directory = directory + "/toolhost.db-new";
  const std::string staged_path = staging_directory + "/toolhost.db";
  std::error_code ignored;
  std::filesystem::remove_all(staging_directory, ignored);  // Of a start that was killed.
  make_private_folder(staging_directory);
  open_private_file(staged_path);  // SQLite would create it readable by all.
  {
    Database database(staged_path);
    upgrade_store(database, staging_directory);
    database.read([](Sql& sql) { sql.script("PRAGMA wal_checkpoint(TRUNCATE)"); });
  }
  if (rename(staged_path.c_str(), (directory + "/toolhost.db").c_str()) != 0)
    throw system_failure(cat("Cannot create the store in ", directory));
  std::filesystem::remove_all(staging_directory, ignored);
}

std::string prepare_state_directory(std::string directory) {
  make_private_folder(directory);
  if (!path_exists(directory + "/toolhost.db")) create_store(directory);
  require_store_file(directory);
  return directory;
}

}  // namespace

std::string require_store_file(const std::string& directory) {
  std::string path = directory + "/toolhost.db";
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) {
    if (errno != ENOENT) throw system_failure(cat("Cannot open the store ", path));
    throw DamagedStoreError(cat("The store ", path, " is missing."));
  }
  // Checked before SQLite opens it, which would delete the WAL of an empty file.
  if (status.st_size == 0) throw DamagedStoreError(cat("The store ", path, " is empty (0 bytes)."));
  return path;
}

State::State(std::string path)
    : folder(prepare_state_directory(std::move(path))),
      changes(folder + "/changes"),
      database(
          folder + "/toolhost.db", [this] { changes.require_attached(); },
          [this] {
            detach_if_replaced();
            changes.require_attached();
            changes.require_writable();
          }) {
  database.require_initialized();
  upgrade_store(database, folder);
  for (const char* name : {"/toolhost.db", "/toolhost.db-wal", "/toolhost.db-shm", "/changes"}) {
    std::string file_path = folder + name;
    if (struct stat status{}; stat(file_path.c_str(), &status) == 0)
      open_files.push_back({std::move(file_path), status.st_dev, status.st_ino});
  }
}

void State::detach_if_replaced() {
  for (const FileIdentity& file : open_files) {
    struct stat status{};
    if (stat(file.path.c_str(), &status) != 0) {
      if (errno == ENOENT || errno == ENOTDIR) return detach(file.path, "was deleted or moved");
    } else if (status.st_dev != file.device || status.st_ino != file.inode) {
      return detach(file.path, "was replaced");
    }
  }
  if (database.is_overwritten()) detach(folder + "/toolhost.db", "was overwritten");
}

void State::detach(const std::string& path, std::string_view event) {
  changes.detach(cat("The state file ", path, ' ', event,
                     " while toolhost was running, so this process refuses calls. Restart it. To replace the state "
                     "under a running server, use `toolhost restore FILE`."));
}

}  // namespace toolhost
