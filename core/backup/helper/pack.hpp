#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <toolhost/json.hpp>
#include <toolhost/posix.hpp>
#include <vector>

#include "core/backup/helper/common.hpp"

namespace toolhost::backup {

/// Writes a tar.gz. GNU tar's format stores names as bytes, so the locale does not affect them.
class ArchiveWriter {
 public:
  explicit ArchiveWriter(int output) {
    check_write(archive_write_set_format_gnutar(writer_.get()));
    check_write(archive_write_add_filter_gzip(writer_.get()));
    check_write(archive_write_set_bytes_in_last_block(writer_.get(), 1));
    check_write(archive_write_open_fd(writer_.get(), output));
  }

  void add_top_level_entry(const std::string& name, const std::string& path) {
    const size_t error_count = read_errors_.size();
    add_tree(name, path);
    if (read_errors_.size() > error_count) incomplete_names_.push_back(name);
  }

  /// Returns a PackReport as JSON.
  JsonText finish() {
    add_text(kIncompleteName, JsonText(incomplete_names_).str());
    add_text(kChecksumName, checksum_.get_digest());
    check_write(archive_write_close(writer_.get()));
    return json_object({{"read_errors", read_errors_}, {"changed_paths", changed_paths_}});
  }

 private:
  void check_write(la_ssize_t status) const { check_status(writer_, status, "Cannot write the archive"); }

  /// A path that has been removed since its directory was listed is no error.
  void record_read_error(const std::string& path, std::error_code error = {errno, std::generic_category()}) {
    if (error != std::errc::no_such_file_or_directory) read_errors_.push_back(cat(path, ": ", error.message()));
  }

  void add_tree(const std::string& name, const std::string& path) {
    struct stat status{};
    if (lstat(path.c_str(), &status) != 0) return record_read_error(path);
    if (S_ISREG(status.st_mode)) return add_file(name, path);
    if (S_ISDIR(status.st_mode)) return add_directory(name, path, status);
    if (!S_ISLNK(status.st_mode)) return;
    std::error_code error;
    const std::string target = std::filesystem::read_symlink(path, error);
    error ? record_read_error(path, error) : write_header(name, status, target);
  }

  void add_directory(const std::string& name, const std::string& path, const struct stat& status) {
    std::error_code error;
    std::vector<std::string> child_names;
    for (const auto& child : std::filesystem::directory_iterator(path, error))
      child_names.push_back(child.path().filename());
    if (error) return record_read_error(path, error);
    write_header(name + '/', status);
    std::ranges::sort(child_names);
    for (const std::string& child_name : child_names) add_tree(cat(name, '/', child_name), cat(path, '/', child_name));
  }

  void add_file(const std::string& name, const std::string& path) {
    const Fd file(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    struct stat status{};
    if (!file || fstat(file.get(), &status) != 0) return record_read_error(path);
    const std::string stamp = file_stamp(path);
    write_header(name, status);
    for (auto remaining = static_cast<size_t>(status.st_size); remaining > 0;) {
      size_t size = std::min(remaining, buffer_.size());
      const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), buffer_.data(), size));
      if (count < 0) throw system_failure(cat("Cannot read ", path));
      if (count > 0) size = static_cast<size_t>(count);
      if (count == 0) buffer_.fill('\0');  // The file has shrunk, and its size is in the archive already.
      write_data({buffer_.data(), size});
      remaining -= size;
    }
    if (file_stamp(path) != stamp) changed_paths_.push_back(path);
  }

  void add_text(const std::string& name, std::string_view text) {
    struct stat status{};
    status.st_mode = S_IFREG | S_IRUSR | S_IWUSR;
    status.st_uid = geteuid();
    status.st_gid = getegid();
    status.st_mtime = time(nullptr);
    status.st_size = static_cast<off_t>(text.size());
    write_header(name, status);
    write_data(text);
  }

  void write_header(const std::string& name, const struct stat& status, const std::string& link_target = "") {
    constexpr time_t kMaxTarTime = 077777777777;
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
    archive_entry_copy_pathname(entry.get(), name.c_str());
    if (!link_target.empty()) archive_entry_copy_symlink(entry.get(), link_target.c_str());
    archive_entry_set_mode(entry.get(), status.st_mode);
    archive_entry_set_uid(entry.get(), status.st_uid);
    archive_entry_set_gid(entry.get(), status.st_gid);
    archive_entry_set_mtime(entry.get(), std::clamp<time_t>(status.st_mtime, 0, kMaxTarTime), 0);
    archive_entry_set_size(entry.get(), S_ISREG(status.st_mode) ? status.st_size : 0);
    checksum_.add_metadata(entry.get());
    check_write(archive_write_header(writer_.get(), entry.get()));
  }

  void write_data(std::string_view bytes) {
    checksum_.add_bytes(bytes);
    check_write(archive_write_data(writer_.get(), bytes.data(), bytes.size()));
  }

  Checksum checksum_;
  ArchiveHandle writer_{archive_write_new(), archive_write_free};
  Buffer buffer_{};
  std::vector<std::string> read_errors_, changed_paths_, incomplete_names_;
};

}  // namespace toolhost::backup
