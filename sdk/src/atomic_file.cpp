#include <fcntl.h>
#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <toolhost/bytes.hpp>
#include <toolhost/roots.hpp>

#include "concurrent_writers.hpp"

namespace toolhost {
namespace {

/// Access lists and security labels are such attributes. Capabilities go, as with any write.
void copy_attributes(int from, int to) {
  fremovexattr(to, "system.posix_acl_access");  // The folder's default.
  std::string names(XATTR_LIST_MAX, '\0');
  names.resize(static_cast<size_t>(std::max<ssize_t>(flistxattr(from, names.data(), names.size()), 0)));
  std::string value(XATTR_SIZE_MAX, '\0');
  for (size_t at = 0; at < names.size(); at = names.find('\0', at) + 1) {
    const char* name = &names[at];
    const ssize_t size = fgetxattr(from, name, value.data(), value.size());
    if (size < 0 || std::string_view(name) == "security.capability") continue;
    fsetxattr(to, name, value.data(), static_cast<size_t>(size), 0);
  }
}

Error exists_already(const Place& place) {
  return Error{cat(place.path, " exists already. Choose another name, or ask to overwrite it.")};
}

std::string describe_conflict(WriteConflict::Cause cause, std::string_view path) {
  using enum WriteConflict::Cause;
  if (cause == modified) return cat(path, " was not written: another process changed it meanwhile. Try again.");
  if (cause == locked) return cat(path, " was not written: another process holds a lock on it. Try again later.");
  return cat(path,
             " was not written: another process has it open for writing, and its later writes would be lost. Stop that "
             "process first.");
}

struct stat get_file_status(int file) {
  struct stat status{};
  if (fstat(file, &status) != 0) throw system_failure("Cannot stat an open file");
  return status;
}

/// Whether `name` in `directory` is the inode of `file`.
bool is_linked_as(int file, int directory, const std::string& name) {
  struct stat status{};
  return fstatat(directory, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
         is_same_inode(status, get_file_status(file));
}

/// Appends what `source` holds from `offset` on to the file at `destination`.
void append_tail(int source, off_t offset, const Place& destination) {
  if (get_file_status(source).st_size <= offset) return;
  if (lseek(source, offset, SEEK_SET) < 0 ||
      !write_all(destination.open(O_WRONLY | O_APPEND).get(), read_all(source, SIZE_MAX, destination.path))) {
    throw system_failure(cat("Cannot keep the bytes that another process appended to ", destination.path));
  }
}

}  // namespace

WriteConflict::WriteConflict(Cause conflict_cause, std::string_view path)
    : Error(describe_conflict(conflict_cause, path)), cause(conflict_cause) {}

AtomicFile::AtomicFile(const Place& place, bool overwrite, mode_t mode)
    : place_(place), overwrite_(overwrite), temporary_(cat(".toolhost-", random_hex(8))) {
  if (place.look()) {
    if (!overwrite) throw exists_already(place);
    replaced_ = place.open(O_RDONLY);
    replaced_status_ = get_file_status(replaced_.get());
    // A rename would get past a read-only file.
    if (faccessat(place.folder.get(), place.name.c_str(), W_OK, AT_EACCESS) != 0) {
      throw system_failure(cat("Cannot write ", place.path));
    }
  }
  file_ = open_beneath(place.folder.get(), temporary_, O_RDWR | O_CREAT | O_EXCL, replaced_ ? 0600 : mode);
  if (!file_) throw system_failure(cat("Cannot write in the folder of ", place.path));
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) unlinkat(place_.folder.get(), temporary_.c_str(), 0);
}

void AtomicFile::write(std::string_view bytes) const {
  if (!write_all(fd(), bytes)) throw system_failure(cat("Cannot write ", place_.path));
}

void AtomicFile::commit() {
  copy_metadata_and_sync();
  rename_to_destination(overwrite_);
}

void AtomicFile::commit_if_unchanged(std::optional<std::string_view> expected_content) {
  using enum WriteConflict::Cause;
  mark_as_replacement(fd());
  copy_metadata_and_sync();
  if (!replaced_) {
    if (expected_content || place_.look()) throw WriteConflict(modified, place_.path);
    return rename_to_destination(false);
  }
  // Reopened read-only, so that this process does not count as a writer of the new file.
  const off_t new_size = get_file_status(fd()).st_size;
  file_ = open_beneath(place_.folder.get(), temporary_, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  if (!file_) throw system_failure(cat("Cannot reopen the new version of ", place_.path));

  // The lock on the new inode keeps the next replacement out until resolve_late_writes() has finished.
  const Fd directory = open_beneath(place_.folder.get(), ".", O_RDONLY | O_DIRECTORY);
  if (!lock_for_replacement(replaced_.get(), directory.get()) || !lock_for_replacement(fd(), directory.get()))
    throw WriteConflict(locked, place_.path);
  wait_after_recent_write(replaced_status_);
  if (!wait_for_writers(replaced_.get(), kWriterIdleTime)) throw WriteConflict(open_for_writing, place_.path);
  const bool has_expected_size = !expected_content || std::ssize(*expected_content) == replaced_status_.st_size;
  if (!has_expected_size || !starts_with_content(expected_content) || !is_replaced_file_unchanged() ||
      !is_linked_as(replaced_.get(), place_.folder.get(), place_.name)) {
    throw WriteConflict(modified, place_.path);
  }

  const bool is_exchanged = exchange_with_destination();
  if (is_exchanged) {
    fsync(directory.get());
  } else {
    rename_to_destination(true);
  }
  resolve_late_writes(is_exchanged, expected_content, new_size);
}

void AtomicFile::copy_metadata_and_sync() const {
  if (struct stat old{}; replaced_ && fstat(replaced_.get(), &old) == 0) {
    copy_attributes(replaced_.get(), fd());
    if (fchown(fd(), old.st_uid, old.st_gid) != 0 || fchmod(fd(), old.st_mode & 07777) != 0) {
      throw system_failure(cat("Left ", place_.path, " as it was, since a new version could not keep its owner"));
    }
  }
  if (fsync(fd()) != 0) throw system_failure(cat("Cannot write ", place_.path));
}

void AtomicFile::rename_to_destination(bool replace) {
  const int directory = place_.folder.get();
  const char* name = place_.name.c_str();
  if (renameat2(directory, temporary_.c_str(), directory, name, replace ? 0 : RENAME_NOREPLACE) == 0) {
    temporary_.clear();
  } else if (errno != EINVAL ||
             linkat(directory, temporary_.c_str(), directory, name, 0) != 0) {  // NFS lacks the flag.
    throw errno == EEXIST ? exists_already(place_) : system_failure(cat("Cannot write ", place_.path));
  }
  fsync(open_beneath(directory, ".", O_RDONLY | O_DIRECTORY).get());
}

/// False if the file system cannot exchange two names.
bool AtomicFile::exchange_with_destination() const {
  const int directory = place_.folder.get();
  if (renameat2(directory, temporary_.c_str(), directory, place_.name.c_str(), RENAME_EXCHANGE) == 0) return true;
  if (errno == EINVAL) return false;
  throw system_failure(cat("Cannot write ", place_.path));
}

/// Also compares its mode and owner with those that were copied to the new file.
bool AtomicFile::is_replaced_file_unchanged() const {
  const struct stat current = get_file_status(replaced_.get());
  const struct stat copied = get_file_status(fd());
  return current.st_size == replaced_status_.st_size && current.st_mtim == replaced_status_.st_mtim &&
         current.st_mode == copied.st_mode && current.st_uid == copied.st_uid && current.st_gid == copied.st_gid;
}

/// Whether the replaced file does. True if `content` is absent.
bool AtomicFile::starts_with_content(std::optional<std::string_view> content) const {
  if (!content) return true;
  std::string prefix(content->size(), '\0');
  for (size_t size = 0; size < prefix.size();) {
    const ssize_t count = pread(replaced_.get(), &prefix[size], prefix.size() - size, static_cast<off_t>(size));
    if (count < 0) throw system_failure(cat("Cannot read ", place_.path));
    if (count == 0) return false;
    size += static_cast<size_t>(count);
  }
  return prefix == *content;
}

/// A process that opened the destination between the last check and the rename writes to the old inode. What it
/// appended is copied to the new file. After any other write, the old inode gets its name back.
void AtomicFile::resolve_late_writes(bool is_exchanged, std::optional<std::string_view> expected_content,
                                     off_t new_size) const {
  const int directory = place_.folder.get();
  const bool displaced_another_file = is_exchanged && !is_linked_as(replaced_.get(), directory, temporary_);
  if (!displaced_another_file && wait_for_writers(replaced_.get(), kLateWriterTimeout)) {
    const struct stat current = get_file_status(replaced_.get());
    const off_t old_size = replaced_status_.st_size;
    if (current.st_size == old_size && current.st_mtim == replaced_status_.st_mtim) return;
    if (current.st_size > old_size && starts_with_content(expected_content))
      return append_tail(replaced_.get(), old_size, place_);
  }
  if (!is_exchanged || !is_linked_as(fd(), directory, place_.name) || !exchange_with_destination()) {
    throw Error(cat(place_.path, " was replaced while another process wrote to it. Check its content."));
  }
  wait_for_writers(fd(), kLateWriterTimeout);
  append_tail(fd(), new_size, place_);
  throw WriteConflict(WriteConflict::Cause::modified, place_.path);
}

void write_atomically(const Place& place, std::string_view bytes, bool overwrite, mode_t mode) {
  AtomicFile file(place, overwrite, mode);
  file.write(bytes);
  file.commit();
}

}  // namespace toolhost
