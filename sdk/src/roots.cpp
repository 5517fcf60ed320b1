#include <fcntl.h>
#include <linux/limits.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <toolhost/bytes.hpp>
#include <toolhost/environment.hpp>
#include <toolhost/roots.hpp>

namespace toolhost {
namespace {

namespace fs = std::filesystem;

constexpr std::array kSystemFolders{"/boot", "/dev", "/etc", "/lib", "/lib64",
                                    "/proc", "/run", "/sys", "/usr", "/var/spool/cron"};
constexpr std::array kCodeParts{"/.", "/bin/", "/sbin/", "/systemd/"};
constexpr std::array kCodeEndings{".automount", ".bash", ".desktop", ".mount",  ".path",  ".service",
                                  ".sh",        ".so",   ".socket",  ".target", ".timer", "/authorized_keys"};

/// Empty if the path cannot be followed.
std::string real(const fs::path& path) {
  std::error_code error;
  std::string found = fs::weakly_canonical(path, error);
  if (found.size() > 1 && found.ends_with('/')) found.pop_back();
  return found;
}

std::vector<std::string> real_paths(const std::vector<std::string>& paths) {
  std::vector<std::string> found;
  for (const std::string& path : paths) {
    if (std::string one = real(path); !one.empty()) found.push_back(std::move(one));
  }
  return found;
}

/// The path as it goes on from each link on its way. Replacing such a link would replace the file.
void add_ways_through_links(const fs::path& path, std::vector<std::string>& ways) {
  if (real(path) == path.native()) return;
  for (fs::path part = path; part.has_relative_path(); part = part.parent_path()) {
    if (std::error_code ignored; !fs::is_symlink(part, ignored)) continue;
    const fs::path link = real(part.parent_path()) / part.filename();
    ways.push_back(link.native() + path.native().substr(part.native().size()));
  }
}

bool is_within_any(std::string_view path, const auto& folders) {
  return std::ranges::any_of(folders, [&](std::string_view folder) { return is_within(path, folder); });
}

/// Empty, with errno set, if it cannot be opened.
Fd open_folder(const fs::path& path, bool make) {
  if (!path.has_relative_path()) return Fd(::open("/", O_PATH | O_CLOEXEC));
  Fd folder = open_beneath(open_folder("/", false).get(), path.relative_path(), O_PATH | O_DIRECTORY);
  if (folder || errno != ENOENT || !make) return folder;
  const Fd parent = open_folder(path.parent_path(), true);
  if (!parent || (mkdirat(parent.get(), path.filename().c_str(), 0777) != 0 && errno != EEXIST)) return {};
  return open_beneath(parent.get(), path.filename(), O_PATH | O_DIRECTORY);
}

}  // namespace

bool is_within(std::string_view path, std::string_view folder) {
  if (folder.empty() || !path.starts_with(folder)) return false;
  return path.size() == folder.size() || folder.ends_with('/') || path[folder.size()] == '/';
}

bool is_code_path(std::string_view path) {
  const std::string lower = lower_case(path);
  const auto has_part = [&](const char* part) { return (lower + '/').contains(part); };
  return is_within_any(lower, kSystemFolders) || std::ranges::any_of(kCodeParts, has_part) ||
         std::ranges::any_of(kCodeEndings, [&](const char* ending) { return lower.ends_with(ending); });
}

Preview guard_code(Preview preview, bool writes_code) {
  if (!writes_code) return preview;
  preview.effect = Effect::destructive;
  preview.role = Role::admin;
  preview.details = cat("This changes a dotfile, unit, system file or executable, so it amounts to a shell.",
                        preview.details.empty() ? "" : "\n", preview.details);
  return preview;
}

Fd open_beneath(int folder, const std::string& path, int flags, mode_t mode) {
  const open_how how{static_cast<uint64_t>(flags | O_CLOEXEC), mode, RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS};
  return Fd(static_cast<int>(syscall(SYS_openat2, folder, path.c_str(), &how, sizeof how)));
}

std::optional<struct stat> Place::look() const {
  struct stat facts{};
  if (fstatat(folder.get(), name.c_str(), &facts, AT_SYMLINK_NOFOLLOW) == 0) return facts;
  if (errno != ENOENT) throw system_failure(cat("Cannot look at ", path));
  return {};
}

Fd Place::open(int flags) const {
  // Merely opening a device can set it off, so look first.
  if (const auto there = look(); there && !S_ISREG(there->st_mode) && (flags & O_DIRECTORY) == 0) {
    throw Error(cat(path, S_ISDIR(there->st_mode) ? " is a folder." : " is no regular file.", " Name a file."));
  }
  Fd file = open_beneath(folder.get(), name, flags | O_NONBLOCK | O_NOCTTY, (flags & O_CREAT) != 0 ? 0666 : 0);
  if (!file) throw system_failure(cat("Cannot open ", path));
  return file;
}

std::string Place::read(size_t limit) const { return read_all(open(O_RDONLY).get(), limit, path); }

bool Place::holds_code() const {
  const auto there = look();
  return code_by_name || (there && S_ISREG(there->st_mode) && (there->st_mode & 0111) != 0);
}

Roots::Roots(const Paths& paths, bool confined) : confined_(confined) {
  if (!confined) return;
  roots_ = real_paths(paths.roots);
  reserved_ = real_paths(paths.reserved);
  for (const std::string& path : paths.reserved) add_ways_through_links(path, reserved_);
  reserved_.emplace_back("/proc");  // It shows toolhost's memory and environment.
}

Roots& Roots::add_own_folder(const std::string& folder) {
  std::error_code error;
  if (fs::create_directories(folder, error)) fs::permissions(folder, fs::perms::owner_all, error);
  if (error) throw Error(cat("Cannot make ", folder, ": ", error.message(), '.'));
  own_folder_ = real(folder);
  return *this;
}

std::string Roots::resolve(const std::string& path, bool follow) const {
  if (path.empty() || path.size() >= PATH_MAX || path.contains('\0')) {
    throw Error("A path holds 1 to 4,095 bytes, and no NUL character.");
  }
  fs::path given = expand_home(path);
  if (given.is_relative() && confined_ && own_folder_.empty()) {
    throw Error(cat(abridge(path, 400), " is a relative path. Start it with / or ~/."));
  }
  given = confined_ ? own_folder_ / given : fs::absolute(given);
  if (!given.has_filename()) given = given.parent_path();
  const bool keep_name = !follow && given.has_filename() && given.filename() != "." && given.filename() != "..";
  std::string found = real(keep_name ? given.parent_path() : given);
  if (keep_name && !found.empty()) found = found / given.filename();

  if (confined_ && !is_within(found, own_folder_) && !is_within_any(found, roots_)) {
    throw Error(cat(abridge(path, 400), " is outside the roots (", roots_.empty() ? "none" : join(roots_, ", "),
                    "). The owner can add its folder to `roots` in toolhost's config."));
  }
  if (is_reserved(found)) throw Error("toolhost's own config, state and plugins are out of reach of tools.");
  if (found.empty()) throw Error(cat("Cannot follow ", abridge(path, 400), ". Check its links and permissions."));
  return found;
}

Place Roots::place(const std::string& path, PlaceOptions options) const {
  const fs::path found = resolve(path, options.follow);
  Fd folder = open_folder(found.parent_path(), options.make_folders);
  if (!folder) throw system_failure(cat("Cannot open the folder ", found.parent_path().string()));
  // A dotfile is often a link to a file with a plain name, so the name that was given counts too.
  const bool code = !is_within(found.native(), own_folder_) &&
                    (is_code_path(found.native()) || is_code_path(fs::path(path).lexically_normal().native()));
  return {found, std::move(folder), found.has_filename() ? found.filename() : ".", code};
}

bool Roots::is_reserved(std::string_view path) const {
  return is_within_any(path, reserved_) && !is_within(path, own_folder_);
}

bool Roots::is_fixed(std::string_view path) const {
  const auto below = [&](const std::string& other) { return is_within(other, path); };
  return below(own_folder_) || std::ranges::any_of(roots_, below) || std::ranges::any_of(reserved_, below);
}

}  // namespace toolhost
