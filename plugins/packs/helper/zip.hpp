// Zip archives, in memory. Nothing is ever unpacked to disk.
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <array>
#include <memory>
#include <set>
#include <toolhost/error.hpp>
#include <toolhost/text.hpp>

namespace toolhost::packs {

using Archive = std::unique_ptr<archive, int (*)(archive*)>;

inline void check_status(const Archive& handle, la_ssize_t status) {
  if (status >= 0) return;
  const char* reason = archive_error_string(handle.get());
  throw Error(cat("It is not a sound zip archive: ", reason != nullptr ? trim(reason) : "it is cut short", '.'));
}

inline std::string checked_path(archive_entry* entry) {
  const char* stated = archive_entry_pathname(entry);
  std::string path = stated != nullptr ? stated : "";
  std::ranges::replace(path, '\\', '/');
  if (path.starts_with('/') || path.find(':') == 1 || cat('/', path, '/').contains("/../")) {
    throw Error(cat("Its entry \"", abridge(path, 100), "\" leads outside the archive."));
  }
  if (archive_entry_filetype(entry) != AE_IFREG && archive_entry_filetype(entry) != AE_IFDIR) {
    throw Error(cat("Its entry \"", abridge(path, 100), "\" is a link or a device."));
  }
  return path.substr(path.starts_with("./") ? 2 : 0);
}

/// The entry called `wanted`, or "". Throws Error if any entry is unsafe, or all of them pass `max_bytes`.
inline std::string unzip(std::string_view bytes, std::string_view wanted, size_t max_bytes) {
  constexpr size_t kMaxEntries = 100;
  const Archive reader(archive_read_new(), archive_read_free);
  archive_read_support_format_zip(reader.get());
  check_status(reader, archive_read_open_memory(reader.get(), bytes.data(), bytes.size()));
  std::set<std::string> paths;
  std::string found;
  size_t total = 0;
  std::array<char, 65536> block{};
  archive_entry* entry = nullptr;
  for (int status = 0; (status = archive_read_next_header(reader.get(), &entry)) != ARCHIVE_EOF;) {
    check_status(reader, status == ARCHIVE_WARN ? 0 : status);  // It warns of names that are not ASCII.
    const std::string path = checked_path(entry);
    if (!paths.insert(path).second) throw Error(cat("It holds \"", abridge(path, 100), "\" twice."));
    if (paths.size() > kMaxEntries) throw Error(cat("It has more than ", kMaxEntries, " entries."));
    // The size that an entry states may be a lie, so the bytes are counted.
    while (const la_ssize_t size = archive_read_data(reader.get(), block.data(), block.size())) {
      check_status(reader, size);
      total += static_cast<size_t>(size);
      if (total > max_bytes) throw Error(cat("It unpacks to more than ", max_bytes, " bytes."));
      if (path == wanted) found.append(block.data(), static_cast<size_t>(size));
    }
  }
  return found;
}

struct ZipEntry {
  std::string name;
  std::string_view bytes;
};

inline std::string zip(const std::vector<ZipEntry>& entries) {
  std::string bytes;
  const auto append = [](archive* /*writer*/, void* to, const void* block, size_t size) {
    static_cast<std::string*>(to)->append(static_cast<const char*>(block), size);
    return static_cast<la_ssize_t>(size);
  };
  const Archive writer(archive_write_new(), archive_write_free);
  archive_write_set_format_zip(writer.get());
  archive_write_set_bytes_in_last_block(writer.get(), 1);
  check_status(writer, archive_write_open(writer.get(), &bytes, nullptr, append, nullptr));
  for (const ZipEntry& file : entries) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
    archive_entry_set_pathname(entry.get(), file.name.c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644U);
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(file.bytes.size()));
    archive_entry_set_mtime(entry.get(), time(nullptr), 0);
    check_status(writer, archive_write_header(writer.get(), entry.get()));
    check_status(writer, archive_write_data(writer.get(), file.bytes.data(), file.bytes.size()));
  }
  check_status(writer, archive_write_close(writer.get()));
  return bytes;
}

}  // namespace toolhost::packs
