// Keeps a tool's paths within the roots, and writes files safely. Linux 5.6 or newer.
//
//   .preview([paths](const Export& in, Call& call) {
//     const Place place = Roots(paths, call).place(in.path);
//     return guard_code({.command = "Write " + place.path}, place.holds_code());
//   })
//   .run([paths](const Export& in, Call& call) { write_atomically(Roots(paths, call).place(in.path), text); });
#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>
#include <string_view>
#include <toolhost/atomic_file.hpp>
#include <toolhost/plugin.hpp>
#include <toolhost/posix.hpp>
#include <vector>

namespace toolhost {

/// Whether `path` is `folder` or lies below it. Compares only text.
bool is_within(std::string_view path, std::string_view folder);

/// Whether the system or a shell may run what is written to this absolute path, on any machine: a dotfile, a unit,
/// a script or a system file. Compares only text.
bool is_code_path(std::string_view path);

/// Writing code amounts to a shell, so it makes the call destructive and for admins.
Preview guard_code(Preview preview, bool writes_code);

/// Opens `path` from `folder`. The kernel refuses any link on the way, and any step out. Sets errno if empty.
Fd open_beneath(int folder, const std::string& path, int flags, mode_t mode = 0);

/// A path that passed the check. Its folder is held open, so a link that appears later leads nowhere.
struct Place {
  std::string path;  // Absolute, and without links.
  Fd folder;
  std::string name;
  bool code_by_name = false;

  /// What is there, if anything. A link is not followed.
  std::optional<struct stat> look() const;
  /// Opens a regular file, or with O_DIRECTORY a folder. Throws Error.
  Fd open(int flags) const;
  /// All of a regular file. Throws Error, also past `limit` bytes.
  std::string read(size_t limit) const;
  /// A dotfile, unit or executable: see guard_code().
  bool holds_code() const;
};

struct PlaceOptions {
  bool follow = true;         // If the last part is a link, take what it leads to.
  bool make_folders = false;  // Make the folders on the way. Not for previews.
};

/// What one call may reach. Links in the roots are followed when this is made, so make one for each call.
class Roots {
 public:
  /// The owner, at the command line, is not confined.
  Roots(const Paths& paths, const Call& call) : Roots(paths, call.caller().interface != Interface::cli) {}
  Roots(const Paths& paths, bool confined);

  /// Adds the plugin's data folder, or a folder in it, and makes it. Relative paths then start there, except the
  /// owner's. Leave out a data folder that holds keys.
  Roots& add_own_folder(const std::string& folder);

  /// The real path, which need not exist. `~` is the home folder. Throws Error if it is out of reach.
  std::string resolve(const std::string& path, bool follow = true) const;
  /// As resolve(), and its folder must exist.
  Place place(const std::string& path, PlaceOptions options = {}) const;

  /// For walks below a place, with real paths: whether to pass over this one.
  bool is_reserved(std::string_view path) const;
  /// Whether moving or deleting this real path would take a root or something reserved with it.
  bool is_fixed(std::string_view path) const;

  /// Real paths; none for the owner.
  const std::vector<std::string>& folders() const { return roots_; }
  const std::vector<std::string>& reserved() const { return reserved_; }

 private:
  bool confined_;
  std::vector<std::string> roots_;
  std::vector<std::string> reserved_;
  std::string own_folder_;
};

}  // namespace toolhost
