#include "core/setup/user_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <toolhost/roots.hpp>
#include <toolhost/strings.hpp>
#include <toolhost/text.hpp>

namespace toolhost::setup {
namespace {

constexpr size_t kMaxFileBytes = size_t{64} << 20U;
constexpr mode_t kOthers = 077;

Roots anywhere() { return {Paths(), false}; }

std::string free_backup_name(const std::string& path) {
  std::string name = path + ".backup";
  for (int number = 2; path_exists(name); ++number) name = cat(path, ".backup", number);
  return name;
}

}  // namespace

void create_file(const std::string& path, std::string_view text) {
  write_atomically(anywhere().place(path, {.follow = false, .make_folders = true}), text, false, 0600);
}

UserFile::UserFile(std::string path)
    : path_(std::move(path)), target_(anywhere().resolve(path_)), exists_(!file_stamp(target_).empty()) {
  if (!path_exists(path_)) return;
  if (!exists_) throw Error(cat(path_, " cannot be read, or is a link to nothing. Repair or remove it."));
  text_ = anywhere().place(target_).read(kMaxFileBytes);
  if (!is_utf8(text_) || contains(text_, '\0')) throw Error(cat(path_, " is not UTF-8. Save it as UTF-8."));
  if (text_.starts_with(kByteOrderMark)) bom_ = kByteOrderMark;
  text_.erase(0, bom_.size());
}

std::string UserFile::in_its_style(std::string_view lines) const {
  if (contains(text_, "\r\n")) return replace_all(lines, "\n", "\r\n");
  return contains(text_, '\r') && !contains(text_, '\n') ? replace_all(lines, "\n", "\r") : std::string(lines);
}

std::string UserFile::write(std::string_view text, bool holds_secret) const {
  if (!exists_) {
    create_file(target_, text);
    return cat("Wrote ", path_, '.');
  }
  const Place place = anywhere().place(target_);
  AtomicFile draft(place, true);
  const Fd old = place.open(O_RDONLY);
  struct stat status{};
  if (fstat(old.get(), &status) != 0) throw system_failure(cat("Cannot read ", path_));
  if (status.st_nlink > 1) {
    throw Error(cat(path_, " has another name too (a hard link), which would keep the old text. Edit it by hand."));
  }
  draft.write(cat(bom_, text));
  const std::string backup = free_backup_name(path_);
  create_file(backup, bom_ + text_);
  // The draft takes the old file's mode.
  const bool exposes = holds_secret && (status.st_mode & kOthers) != 0;
  if (exposes && fchmod(old.get(), status.st_mode & 0700U) != 0)
    throw system_failure(cat("Cannot make ", path_, " private"));
  try {
    draft.commit_if_unchanged(bom_ + text_);
  } catch (const WriteConflict&) {
    unlink(backup.c_str());
    throw;
  }
  return cat("Updated ", path_, ". The old one is ", backup, '.',
             exposes ? " It now holds a token, so only you can read it." : "");
}

Error differs(const UserFile& file, std::string_view what) {
  return Error{cat(file.path(), " has a different ", what, " already. --replace replaces it, and keeps a backup.")};
}

}  // namespace toolhost::setup
