// `toolhost backup` and `toolhost restore`.
#include <sys/stat.h>

#include <filesystem>
#include <toolhost/roots.hpp>
#include <toolhost/scratch.hpp>

#include "core/backup/archive.hpp"
#include "core/backup/data_entries.hpp"
#include "core/backup/layout.hpp"
#include "core/backup/manifest.hpp"
#include "core/backup/restore.hpp"
#include "core/backup/store_restore.hpp"
#include "core/base/visible.hpp"
#include "core/cli/commands.hpp"

namespace toolhost::cli {
namespace {

/// Copies the store, its key and the config into `staging`. It does not open a State, which would migrate the store:
/// a backup made before an upgrade must open in the older version.
std::vector<backup::ArchiveEntry> stage_core_files(const Config& config, const TemporaryFolder& staging) {
  backup::write_manifest(staging.path(), backup::Installation::describe_local(config.file->path(), config.state_dir));
  if (std::filesystem::is_regular_file(config.file->path()))
    staging.write(backup::kConfigName, read_file(config.file->path(), SIZE_MAX));

  const std::string key_path = config.state_dir + "/secret.key";
  const std::string snapshot_path = staging.make_folder(backup::kStateName) + "/toolhost.db";
  Database database(require_store_file(config.state_dir));
  backup::verify_store(database, key_path);
  database.write_snapshot(snapshot_path);
  const std::string key_name = cat(backup::kStateName, "/secret.key");
  if (path_exists(key_path)) staging.write(key_name, read_file(key_path, SIZE_MAX));
  // Fails if the key was replaced after the snapshot.
  Database(snapshot_path).read([&](Sql& sql) { require_matching_key(sql, staging.path(key_name)); });

  std::vector<backup::ArchiveEntry> entries;
  for (const std::string& name : {std::string(backup::kManifestName), std::string(backup::kConfigName),
                                  cat(backup::kStateName, "/toolhost.db"), key_name}) {
    entries.push_back({name, staging.path(name)});
  }
  return entries;
}

void print_path_list(std::string_view heading, const std::vector<std::string>& lines) {
  constexpr size_t kMaxLineCount = 20;
  if (lines.empty()) return;
  App::tell(heading);
  for (size_t index = 0; index < std::min(lines.size(), kMaxLineCount); ++index)
    App::tell("  " + make_visible(lines[index]));
  if (lines.size() > kMaxLineCount) App::tell(cat("  and ", lines.size() - kMaxLineCount, " more"));
}

}  // namespace

int create_backup(App& app, const Options& options) {
  const Config& config = *app.config();
  Signals::caught();  // So that an interruption removes the temporary files.
  const Place output_location = Roots(Paths(), false).place(resolve_path(options.name));
  const std::string& output_path = output_location.path;
  if (is_within(output_path, std::filesystem::weakly_canonical(config.state_dir).native()))
    throw Misuse(
        cat("Cannot write the backup inside the state directory ", config.state_dir, ". Choose another path."));
  if (!options.replace && output_location.look())
    throw Error(cat(output_path, " exists already. Choose another name, or pass --replace."));
  if (!path_exists(config.state_dir + "/toolhost.db"))
    app.state();  // Creates the store, or reports that it was deleted.

  AtomicFile output(output_location, options.replace, S_IRUSR | S_IWUSR);
  const TemporaryFolder staging(parent_folder(output_path));
  std::vector<backup::ArchiveEntry> entries = stage_core_files(config, staging);
  std::vector<std::string> link_paths;
  for (const std::string& name : backup::list_data_entries(config.state_dir, config)) {
    entries.push_back({cat(backup::kStateName, '/', name), cat(config.state_dir, '/', name)});
    if (std::filesystem::is_symlink(entries.back().path)) link_paths.push_back(entries.back().path);
  }
  const backup::PackReport report = backup::pack_archive(output.fd(), entries);
  chmod(output_path.c_str(), S_IRUSR | S_IWUSR);  // The new file inherits the mode of one that it replaces.
  output.commit();

  App::tell(cat("Wrote ", output_path, ". It holds the key to your secrets, so keep it private."));
  if (struct stat status{}; stat(output_path.c_str(), &status) == 0 && (status.st_mode & (S_IRWXG | S_IRWXO)) != 0)
    App::tell("Other accounts can read it, because its file system ignores permissions.");
  print_path_list("These are symbolic links, whose targets are not in the backup:", link_paths);
  print_path_list("These files changed while they were read. Stop the programs that write them for an exact copy:",
                  report.changed_paths);
  print_path_list("The backup is incomplete, because these paths could not be read:", report.read_errors);
  return report.read_errors.empty() ? kSuccess : kFailure;
}

int restore_backup(App& app, const Options& options) {
  const std::string source_path = resolve_path(options.name);
  backup::RestoreReport report;
  try {
    report = backup::restore_installation(source_path, options.config);
  } catch (const backup::PartialRestoreError&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(cat("Cannot restore ", source_path, ", and nothing was replaced. ", error.what()));
  }
  App::tell(cat("Restored the backup of ", make_visible(report.created), " into ", report.state_directory, '.'));
  for (const std::string& note : report.notes) App::tell(make_visible(note));
  if (!report.saved_directory.empty()) {
    App::tell(cat("What it replaced is in ", report.saved_directory,
                  ". To undo: ", app.config()->command_line("restore " + shell_word(report.saved_directory))));
  }
  app.record("restore", source_path, [] {});
  App::tell(
      cat("Restart deployed apps that are running, and check the result with: ", app.config()->command_line("doctor")));
  return kSuccess;
}

}  // namespace toolhost::cli
