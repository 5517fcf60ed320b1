#include "engine/archive.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <filesystem>

namespace toolhost::containers {
namespace {

constexpr size_t kBlockBytes = 65536;
constexpr size_t kMaxDepth = 128;
constexpr std::chrono::minutes kSilence{10};

using Archive = std::unique_ptr<archive, decltype(&archive_free)>;

/// Warnings are about names that the locale cannot spell, which pass as they are.
void check(const Archive& handle, int64_t status) {
  if (status >= 0 || status == ARCHIVE_WARN) return;
  const char* reason = archive_error_string(handle.get());
  throw Error(cat("Cannot handle the archive: ", reason != nullptr ? reason : "it is damaged", '.'));
}

Archive open_for_reading(int file) {
  Archive reader(archive_read_new(), archive_free);
  archive_read_support_format_tar(reader.get());
  archive_read_support_format_zip(reader.get());
  archive_read_support_filter_gzip(reader.get());
  lseek(file, 0, SEEK_SET);
  check(reader, archive_read_open_fd(reader.get(), file, kBlockBytes));
  return reader;
}

/// Null at the end.
archive_entry* next_entry(const Archive& reader) {
  archive_entry* entry = nullptr;
  const int status = archive_read_next_header(reader.get(), &entry);
  check(reader, status);
  return status == ARCHIVE_EOF ? nullptr : entry;
}

std::string_view path_of(archive_entry* entry) {
  const char* path = archive_entry_pathname(entry);
  if (path == nullptr) path = archive_entry_pathname_utf8(entry);
  return path != nullptr ? path : "";
}

std::string path_through(const Fd& folder, std::string_view name) {
  return cat("/proc/self/fd/", folder.get(), '/', name);
}

class Packer {
 public:
  Packer(const Work& work, int tar, const std::function<bool(const std::string&, bool)>& skip)
      : engine_(work.engine), roots_(work.roots()), skip_(skip) {
    archive_write_set_format_gnutar(writer_.get());
    check(writer_, archive_write_open_fd(writer_.get(), tar));
  }

  void add(const Fd& folder, const std::string& file, const std::string& real, const std::string& name, size_t depth) {
    engine_.pause(milliseconds(0));
    struct stat facts{};
    if (fstatat(folder.get(), file.c_str(), &facts, AT_SYMLINK_NOFOLLOW) != 0)
      throw system_failure("Cannot read " + real);
    if (!name.empty() && skip_ && skip_(name, S_ISDIR(facts.st_mode))) return;
    if (roots_.is_reserved(real) || !(S_ISREG(facts.st_mode) || S_ISDIR(facts.st_mode) || S_ISLNK(facts.st_mode))) {
      tally_.left_out.push_back(name);
      return;
    }
    if (S_ISLNK(facts.st_mode)) return begin(name, facts, std::filesystem::read_symlink(path_through(folder, file)));
    const Fd opened = open_beneath(folder.get(), file, O_RDONLY | O_NONBLOCK);
    if (!opened) throw system_failure("Cannot read " + real);
    if (!name.empty()) begin(name, facts, "");
    if (S_ISREG(facts.st_mode)) return copy(opened, real);
    if (depth > kMaxDepth) throw Error(cat(abridge(real, 200), " lies more than ", kMaxDepth, " folders deep."));
    for (const std::string& path : files_in(path_through(opened, ""))) {
      const std::string inner = path.substr(path.rfind('/') + 1);
      add(opened, inner, cat(real, '/', inner), name.empty() ? inner : cat(name, '/', inner), depth + 1);
    }
  }

  Tally finish() {
    check(writer_, archive_write_close(writer_.get()));
    return tally_;
  }

 private:
  /// It belongs to root in the container, as with `docker cp`.
  void begin(const std::string& name, const struct stat& facts, const std::string& link) {
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(), archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), facts.st_mode & (S_IFMT | ACCESSPERMS));
    archive_entry_set_mtime(entry.get(), facts.st_mtime, 0);
    archive_entry_set_size(entry.get(), S_ISREG(facts.st_mode) ? facts.st_size : 0);
    if (!link.empty()) archive_entry_set_symlink(entry.get(), link.c_str());
    check(writer_, archive_write_header(writer_.get(), entry.get()));
  }

  void copy(const Fd& file, const std::string& real) {
    ++tally_.files;
    while (const ssize_t got = read(file.get(), buffer_.data(), buffer_.size())) {
      if (got < 0) throw system_failure("Cannot read " + real);
      check(writer_, archive_write_data(writer_.get(), buffer_.data(), got));
      tally_.bytes += got;
    }
  }

  const Engine& engine_;
  Roots roots_;
  const std::function<bool(const std::string&, bool)>& skip_;
  Archive writer_{archive_write_new(), archive_free};
  std::array<char, kBlockBytes> buffer_{};
  Tally tally_;
};

void write_entry(const Archive& reader, archive_entry* entry, int file, Tally& tally) {
  check(reader, archive_read_data_into_fd(reader.get(), file));
  ++tally.files;
  tally.bytes += archive_entry_size(entry);
}

/// It makes only files and folders, so no later entry can leave through a link.
void unpack_into(const Archive& reader, const Fd& folder, Tally& tally) {
  while (archive_entry* entry = next_entry(reader)) {
    const std::string path(cut(path_of(entry), '/').second);
    const bool is_folder = archive_entry_filetype(entry) == AE_IFDIR;
    const bool is_file = archive_entry_filetype(entry) == AE_IFREG && archive_entry_hardlink(entry) == nullptr;
    if ((!is_folder && !is_file) || path.starts_with('/') || contains(cat('/', path, '/'), "/../")) {
      tally.left_out.push_back(path);
    } else if (is_folder) {
      make_folders(path_through(folder, path));
    } else {
      const Fd file =
          open_beneath(folder.get(), path, O_WRONLY | O_CREAT | O_EXCL, archive_entry_perm(entry) & ACCESSPERMS);
      if (!file) throw system_failure("Cannot write " + path);
      write_entry(reader, entry, file.get(), tally);
    }
  }
}

}  // namespace

Fd scratch_file(const Work& work) {
  make_folders(work.context.paths.data_dir);
  std::string path = work.context.paths.data_dir + "/archive-XXXXXX";
  Fd file(mkostemp(path.data(), O_CLOEXEC));
  if (!file) throw system_failure("Cannot make " + path);
  unlink(path.c_str());
  return file;
}

int64_t download_archive(const Work& work, const std::string& container_id, const std::string& path, int file) {
  constexpr int64_t kReportBytes = 64 * kMegabyte;
  int64_t size = 0;
  work.engine.stream(
      {.path = cat("/containers/", container_id, "/archive"), .query = {{"path", path}}, .silence = kSilence},
      [&](std::string_view bytes) {
        if (!write_all(file, bytes)) throw system_failure("Cannot write the archive");
        const int64_t before = std::exchange(size, size + std::ssize(bytes));
        if (size / kReportBytes > before / kReportBytes) work.report(cat(size / kMegabyte, " MB so far"));
        return true;
      });
  return size;
}

void upload_archive(const Work& work, const std::string& container_id, const std::string& folder, int file) {
  work.report(cat("Sending ", lseek(file, 0, SEEK_END) / kMegabyte, " MB"));
  work.engine.send({.method = "PUT",
                    .path = cat("/containers/", container_id, "/archive"),
                    .query = {{"path", folder}, {"noOverwriteDirNonDir", "1"}},
                    .archive = file,
                    .silence = kSilence});
}

Tally pack(const Work& work, const Place& source, const std::string& name, int tar,
           const std::function<bool(const std::string&, bool)>& skip) {
  Packer packer(work, tar, skip);
  packer.add(source.folder, source.name, source.path, name, 0);
  return packer.finish();
}

Tally unpack(int tar, const Place& destination, bool overwrite) {
  const Archive reader = open_for_reading(tar);
  archive_entry* first = next_entry(reader);
  const mode_t kind = first != nullptr ? archive_entry_filetype(first) : 0;
  Tally tally;
  if (kind == AE_IFREG) {
    AtomicFile file(destination, overwrite, archive_entry_perm(first) & ACCESSPERMS);
    write_entry(reader, first, file.fd(), tally);
    file.commit();
    return tally;
  }
  if (kind == AE_IFLNK)
    throw Error(cat("That is a link to ", archive_entry_symlink(first), ". Copy what it leads to."));
  if (kind != AE_IFDIR) throw Error("That is neither a file nor a folder.");
  if (destination.look()) throw Error(cat(destination.path, " exists already. A folder is copied only to a new name."));

  const std::string unfinished = ".toolhost-" + random_hex(6);
  const int parent = destination.folder.get();
  try {
    make_folders(path_through(destination.folder, unfinished));
    unpack_into(reader, open_beneath(parent, unfinished, O_PATH | O_DIRECTORY), tally);
    if (renameat(parent, unfinished.c_str(), parent, destination.name.c_str()) == 0) return tally;
    throw system_failure("Cannot make " + destination.path);
  } catch (const Error&) {
    std::error_code left_behind;
    std::filesystem::remove_all(path_through(destination.folder, unfinished), left_behind);
    throw;
  }
}

bool holds_only(int tar, std::string_view folder) {
  const Archive reader = open_for_reading(tar);
  bool within = true;
  while (archive_entry* entry = next_entry(reader)) {
    within = within && is_within(path_of(entry), folder);
    check(reader, archive_read_data_skip(reader.get()));
  }
  return within;
}

void read_archive(const std::string& path, const std::function<bool(std::string_view)>& wanted,
                  const std::function<void(std::string_view, std::string)>& on_file) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw system_failure("Cannot open " + path);
  const Archive reader = open_for_reading(file.get());
  std::vector<char> buffer(kMegabyte + 1);
  while (archive_entry* entry = next_entry(reader)) {
    if (!wanted(path_of(entry))) continue;
    const la_ssize_t got = archive_read_data(reader.get(), buffer.data(), buffer.size());
    check(reader, got);
    on_file(path_of(entry), std::string(buffer.data(), std::max<la_ssize_t>(got, 0)));
  }
}

}  // namespace toolhost::containers
