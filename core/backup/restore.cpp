#include "core/backup/restore.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>
#include <toolhost/roots.hpp>
#include <toolhost/scratch.hpp>

#include "core/backup/archive.hpp"
#include "core/backup/data_entries.hpp"
#include "core/backup/layout.hpp"
#include "core/backup/move_journal.hpp"
#include "core/backup/relocation.hpp"
#include "core/backup/store_restore.hpp"
#include "core/base/process.hpp"
#include "core/config/location.hpp"
#include "core/store/format.hpp"

namespace toolhost::backup {
namespace {

namespace fs = std::filesystem;

/// One restore, in two steps: the constructor validates the backup's config and chooses the destination, and run()
/// replaces it.
class Restore {
 public:
  /// `directory` holds at least the backup's manifest and config.
  Restore(const std::string& directory, const std::string& config_option) : manifest_(read_manifest(directory)) {
    const std::string config_path = locate_config(config_option).path;
    if (const std::string path = cat(directory, '/', kConfigName); path_exists(path))
      config_text_ = read_file(path, SIZE_MAX);
    try {
      current_config_ = Config::load(config_option);
    } catch (const ConfigError&) {
      if (!config_text_) throw;
    }
    // An existing installation keeps its state directory, which its running servers have open.
    const bool is_installed =
        current_config_ && (path_exists(config_path) || path_exists(current_config_->state_dir + "/toolhost.db"));
    destination_ = Installation::describe_local(
        config_path, is_installed || !config_text_
                         ? current_config_->state_dir
                         : Relocation::resolve_state_directory(manifest_.installation, {config_path, *config_text_}));
    if (config_text_) {
      config_text_ = Relocation(manifest_.installation, destination_).relocate_config(*config_text_, notes_);
      new_config_ = std::make_shared<const Config>(Config::parse(config_path, *config_text_));
    } else {
      new_config_ = current_config_;
      if (path_exists(config_path))
        notes_.push_back(cat("The backup has no config, so ", config_path, " is unchanged."));
    }
  }

  const std::string& get_state_directory() const { return destination_.state_directory; }

  /// Moves the files out of `source_directory`, and those that they replace into the new `saved_directory`.
  RestoreReport run(const std::string& source_directory, const std::string& saved_directory) {
    source_directory_ = source_directory;
    saved_directory_ = saved_directory;
    const bool is_first_installation = !has_data_to_save();
    std::optional<State> state;
    open_current_state(state);
    prepare_backup_store((current_config_ && current_config_->policy.paused) ||
                         (state && is_paused_in_store(state->database)));

    // The config is written to a temporary file first, so that only a rename remains after the store is replaced.
    std::optional<Place> config_location;
    std::optional<AtomicFile> config_file;
    if (config_text_ && read_or_empty(destination_.config_path) != *config_text_) {
      config_location = Roots(Paths(), false).place(destination_.config_path, {.make_folders = true});
      config_file.emplace(*config_location, true, S_IRUSR | S_IWUSR).write(*config_text_);
    }
    try {
      replace_state(state);
    } catch (const std::exception&) {
      discard_saved_copies();
      throw;
    }
    try {
      if (config_file) config_file->commit();
    } catch (const Error& error) {
      throw PartialRestoreError(cat("The state is restored, but not the config. ", error.what(),
                                    " What was replaced is in ", saved_directory, '.'));
    }
    if (is_first_installation) discard_saved_copies();
    return {manifest_.created, destination_.state_directory, is_first_installation ? "" : saved_directory, notes_};
  }

 private:
  std::string get_source_path(std::string_view name) const {
    return cat(source_directory_, '/', kStateName, '/', name);
  }
  std::string get_current_path(std::string_view name) const { return cat(destination_.state_directory, '/', name); }
  std::string get_saved_path(std::string_view name) const { return cat(saved_directory_, '/', kStateName, '/', name); }

  bool has_data_to_save() const {
    const auto exists = [this](const char* name) { return path_exists(get_current_path(name)); };
    return path_exists(destination_.config_path) ||
           std::ranges::any_of(std::array{"toolhost.db", "toolhost.db-wal", "secret.key", "plugins", "tls"}, exists);
  }

  /// Leaves `state` empty if there is no store, or a damaged one.
  void open_current_state(std::optional<State>& state) {
    if (!path_exists(get_current_path("toolhost.db")) && !path_exists(get_current_path("changes"))) return;
    try {
      state.emplace(destination_.state_directory).database.check_integrity();
    } catch (const DamagedStoreError& error) {
      state.reset();
      const std::string_view message = error.what();
      notes_.push_back(cat("The previous store was unusable (", message.substr(0, message.find(". ")),
                           "). Tokens revoked after the backup work again: review `toolhost token list`. Restart any "
                           "server that is running."));
    }
  }

  void prepare_backup_store(bool is_paused) {
    const std::string directory = cat(source_directory_, '/', kStateName);
    Database database(require_store_file(directory));
    verify_store(database, get_source_path("secret.key"));
    upgrade_store(database, directory);
    database.write(Survives::crash, [&](Sql& sql) {
      prepare_restored_store(sql, is_paused);
      Relocation(manifest_.installation, destination_).relocate_documents(sql, notes_);
    });
    database.read([](Sql& sql) { sql.script("PRAGMA wal_checkpoint(TRUNCATE)"); });
    if (!is_paused) return;
    notes_.emplace_back("toolhost was paused, and stays paused.");
    if (config_text_ && new_config_->file->sets({"policy", "paused"}))
      config_text_ = replace_toml_values(*config_text_, {{KeyPath{"policy", "paused"}, JsonText(true)}});
  }

  void replace_state(std::optional<State>& state) {
    make_private_folder(saved_directory_);
    make_private_folder(cat(saved_directory_, '/', kStateName));
    write_manifest(saved_directory_, destination_);
    if (fs::is_regular_file(destination_.config_path))
      write_private_file(cat(saved_directory_, '/', kConfigName), read_file(destination_.config_path, SIZE_MAX));
    // The extracted files must be on the disk before a rename makes them the only ones in use.
    syncfs(Fd(open(source_directory_.c_str(), O_RDONLY | O_CLOEXEC)).get());

    MoveJournal journal;
    if (state) {
      const auto replace_files = [&] {
        Database(get_current_path("toolhost.db")).write_snapshot(get_saved_path("toolhost.db"));
        replace_data_entries(journal);
        replace_key(journal);
      };
      replace_store_content(*state, get_source_path("toolhost.db"), replace_files, notes_);
    } else {
      replace_data_entries(journal);
      replace_key(journal);
      for (const char* name : {"toolhost.db", "toolhost.db-wal", "toolhost.db-shm"})
        journal.move_path(get_current_path(name), get_saved_path(name));
      journal.move_path(get_source_path("toolhost.db"), get_current_path("toolhost.db"));
    }
    journal.commit();
  }

  void replace_entry(MoveJournal& journal, const std::string& name) const {
    journal.move_path(get_current_path(name), get_saved_path(name));
    journal.move_path(get_source_path(name), get_current_path(name));
  }

  void replace_key(MoveJournal& journal) const {
    const std::string key = read_or_empty(get_current_path("secret.key"));
    if (key.empty() || key != read_or_empty(get_source_path("secret.key"))) return replace_entry(journal, "secret.key");
    write_private_file(get_saved_path("secret.key"), key);  // Running servers would refuse calls while it is moved.
  }

  void replace_data_entries(MoveJournal& journal) {
    const std::string incomplete_text = read_or_empty(cat(source_directory_, '/', kIncompleteName));
    const auto incomplete_names =
        from_json<std::vector<std::string>>(JsonDocument(incomplete_text.empty() ? "[]" : incomplete_text).root());
    std::set<std::string> names = list_data_entries(cat(source_directory_, '/', kStateName), *new_config_);
    names.merge(list_data_entries(destination_.state_directory, *new_config_));
    std::vector<std::string> kept_names;
    for (const std::string& name : names) {
      const std::string archive_name = cat(kStateName, '/', name);
      const bool is_incomplete = std::ranges::count(incomplete_names, archive_name) > 0;
      // A config that stays unchanged may name the certificate.
      const bool is_still_needed = name == "tls" && !config_text_;
      if ((is_incomplete || is_still_needed) && path_exists(get_current_path(name))) {
        kept_names.push_back(archive_name);
        notes_.push_back(cat("Kept ", get_current_path(name), ", because the backup does not hold all of it."));
        continue;
      }
      replace_entry(journal, name);
      if (is_incomplete)
        notes_.push_back(cat(get_current_path(name), " lacks the files that the backup could not read."));
    }
    write_private_file(cat(saved_directory_, '/', kIncompleteName), JsonText(kept_names).str());
  }

  /// Removes `saved_directory_`, unless it holds a file that was moved there.
  void discard_saved_copies() const {
    std::error_code ignored;
    for (const char* name : {kManifestName, kConfigName, kIncompleteName})
      fs::remove(cat(saved_directory_, '/', name), ignored);
    if (path_exists(get_current_path("toolhost.db"))) {
      for (const char* name : {"toolhost.db", "toolhost.db-wal", "toolhost.db-shm"})
        fs::remove(get_saved_path(name), ignored);
    }
    if (path_exists(get_current_path("secret.key"))) fs::remove(get_saved_path("secret.key"), ignored);
    const auto is_directory = [](const fs::directory_entry& entry) { return fs::is_directory(entry.symlink_status()); };
    if (std::ranges::all_of(fs::recursive_directory_iterator(saved_directory_, ignored), is_directory))
      fs::remove_all(saved_directory_, ignored);
  }

  const Manifest manifest_;
  Installation destination_;
  std::optional<std::string> config_text_;        // The backup's, relocated.
  std::shared_ptr<const Config> current_config_;  // Null if it does not load.
  std::shared_ptr<const Config> new_config_;
  std::string source_directory_, saved_directory_;
  std::vector<std::string> notes_;
};

}  // namespace

RestoreReport restore_installation(const std::string& source_path, const std::string& config_option) {
  Signals::caught();  // From here on, a signal cannot end the process between two renames.
  const Fd source(open(source_path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!source) throw system_failure("Cannot read it");
  const bool is_archive = !fs::is_directory(source_path);
  // The destination depends on the backup's config, so a first pass verifies the archive and extracts only that.
  const TemporaryFolder metadata_directory;
  if (is_archive) unpack_archive(source.get(), metadata_directory.path(), {kManifestName, kConfigName});
  Restore restore(is_archive ? metadata_directory.path() : source_path, config_option);

  const std::string parent_directory = restore.get_state_directory() + "/before-restore";
  make_private_folder(restore.get_state_directory());
  make_private_folder(parent_directory);
  const Fd lock(open(parent_directory.c_str(), O_RDONLY | O_CLOEXEC));
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) throw Error("Another restore is running.");
  const TemporaryFolder staging_directory(parent_directory);
  if (is_archive) unpack_archive(source.get(), staging_directory.path());
  const std::string saved_name = cat(utc_time(unix_time_ms() / 1000, "%Y%m%dT%H%M%SZ"), '-', random_hex(2));
  RestoreReport report =
      restore.run(is_archive ? staging_directory.path() : source_path, cat(parent_directory, '/', saved_name));
  // Its files have been moved out, so it must not be restored again.
  if (!is_archive) unlink(cat(source_path, '/', kManifestName).c_str());
  return report;
}

}  // namespace toolhost::backup
