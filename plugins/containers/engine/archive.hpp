// The tar files in which an engine takes and gives files, and the zip file of a catalog.
#pragma once

#include "work.hpp"

namespace toolhost::containers {

/// A file without a name, on the disk that holds the plugin's data.
Fd scratch_file(const Work& work);

/// Writes what the engine has at `path` in a container to `file`, as a tar. Returns its size.
int64_t download_archive(const Work& work, const std::string& container_id, const std::string& path, int file);
/// Unpacks the tar in `file` into a folder of a container.
void upload_archive(const Work& work, const std::string& container_id, const std::string& folder, int file);

struct Tally {
  int64_t files = 0;
  int64_t bytes = 0;
  Strings left_out;
};

/// Writes a file or a folder to `tar`, under `name`; "" gives a folder's contents alone. It follows no link, and leaves
/// out toolhost's own files and those for whose path in the archive `skip` holds.
Tally pack(const Work& work, const Place& source, const std::string& name, int tar,
           const std::function<bool(const std::string& path, bool is_folder)>& skip = {});

/// Makes `destination` from the one file or folder in `tar`, whole or not at all. Links and devices are left out.
/// Only a file can be overwritten.
Tally unpack(int tar, const Place& destination, bool overwrite);

/// Whether all that a tar holds lies in `folder`. Throws Error unless it is a whole tar, plain or with gzip.
bool holds_only(int tar, std::string_view folder);

/// Gives `on_file` each file of a zip or tar whose path is `wanted`. A file may hold up to 1 MB.
void read_archive(const std::string& path, const std::function<bool(std::string_view path)>& wanted,
                  const std::function<void(std::string_view path, std::string content)>& on_file);

}  // namespace toolhost::containers
