#pragma once

#include <unistd.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "core/backup/helper/common.hpp"

namespace toolhost::backup {

/// Verifies an archive, and extracts it into the working directory.
class ArchiveReader {
 public:
  explicit ArchiveReader(int input) {
    archive_read_support_format_tar(reader_.get());
    archive_read_support_filter_gzip(reader_.get());
    check_read(archive_read_open_fd(reader_.get(), input, buffer_.size()));
    // Only root can keep the owners of deployed apps' files.
    archive_write_disk_set_options(
        writer_.get(), ARCHIVE_EXTRACT_PERM | ARCHIVE_EXTRACT_TIME | ARCHIVE_EXTRACT_SPARSE |
                           ARCHIVE_EXTRACT_SECURE_NODOTDOT | ARCHIVE_EXTRACT_SECURE_SYMLINKS |
                           ARCHIVE_EXTRACT_SECURE_NOABSOLUTEPATHS | (geteuid() == 0 ? ARCHIVE_EXTRACT_OWNER : 0));
  }

  /// Extracts the entries called `names`, or all if it is empty. Throws Error.
  void extract_entries(const std::vector<std::string>& names) {
    for (archive_entry* entry = read_header(); entry != nullptr; entry = read_header()) {
      const std::string name(to_string_view(archive_entry_pathname(entry)));
      if (name == kChecksumName) return finish();
      const auto type = archive_entry_filetype(entry);
      if ((type != AE_IFREG && type != AE_IFDIR && type != AE_IFLNK) || archive_entry_hardlink(entry) != nullptr)
        throw Error(cat(kDamaged, ": the entry \"", abridge(name, 200), "\" has an unsupported type."));
      checksum_.add_metadata(entry);
      copy_entry(entry, name, names.empty() || std::ranges::count(names, name) > 0);
    }
    throw Error(cat(kDamaged, ": it has no checksum."));
  }

 private:
  static constexpr std::string_view kDamaged = "It is damaged, or is not a toolhost backup";

  void check_read(la_ssize_t status) const { check_status(reader_, status, kDamaged); }

  /// Null at the end of the archive.
  archive_entry* read_header() {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(reader_.get(), &entry);
    check_read(status);
    return status == ARCHIVE_EOF ? nullptr : entry;
  }

  /// Empty at the end of the entry.
  std::string_view read_data() {
    const la_ssize_t size = archive_read_data(reader_.get(), buffer_.data(), buffer_.size());
    check_read(size);
    return {buffer_.data(), static_cast<size_t>(size)};
  }

  void copy_entry(archive_entry* entry, const std::string& name, bool is_selected) {
    // The first entry belongs to the account that made the backup, whose files become this account's.
    if (!source_uid_) source_uid_ = archive_entry_uid(entry);
    if (archive_entry_uid(entry) == source_uid_) {
      archive_entry_set_uid(entry, geteuid());
      archive_entry_set_gid(entry, getegid());
    }
    const std::string context = cat("Cannot extract ", abridge(name, 200));
    if (is_selected) check_status(writer_, archive_write_header(writer_.get(), entry), context);
    for (std::string_view bytes = read_data(); !bytes.empty(); bytes = read_data()) {
      checksum_.add_bytes(bytes);
      if (is_selected) check_status(writer_, archive_write_data(writer_.get(), bytes.data(), bytes.size()), context);
    }
    if (is_selected) check_status(writer_, archive_write_finish_entry(writer_.get()), context);
  }

  void finish() {
    const std::string expected_digest = checksum_.get_digest();
    std::string stored_digest;
    for (std::string_view bytes = read_data(); !bytes.empty() && stored_digest.size() <= expected_digest.size();
         bytes = read_data()) {
      stored_digest += bytes;
    }
    if (stored_digest != expected_digest) throw Error(cat(kDamaged, ": its checksum does not match its content."));
    if (read_header() != nullptr) throw Error(cat(kDamaged, ": it has entries after its checksum."));
    check_status(writer_, archive_write_close(writer_.get()), "Cannot extract the archive");
  }

  Checksum checksum_;
  ArchiveHandle reader_{archive_read_new(), archive_read_free};
  ArchiveHandle writer_{archive_write_disk_new(), archive_write_free};
  Buffer buffer_{};
  std::optional<la_int64_t> source_uid_;
};

}  // namespace toolhost::backup
