// Runs toolhost-backup-helper, so that toolhost itself does not load libarchive and its dependencies at each start.
#pragma once

#include <string>
#include <vector>

namespace toolhost::backup {

/// A file or a directory tree at `path`, and its `name` in the archive.
struct ArchiveEntry {
  std::string name, path;
};

struct PackReport {
  std::vector<std::string> read_errors;    // One for each file or directory that was left out.
  std::vector<std::string> changed_paths;  // Files that were modified while they were read.
};

/// Writes an archive to the descriptor `output`. Sockets, FIFOs, devices and missing paths are left out. Throws Error.
PackReport pack_archive(int output, const std::vector<ArchiveEntry>& entries);

/// Verifies the whole archive in the regular file `input`, and extracts it into `directory`: all entries, or only
/// `names`. Throws Error.
void unpack_archive(int input, const std::string& directory, const std::vector<std::string>& names = {});

}  // namespace toolhost::backup
