// A machine's files, kept within its roots. Each step runs in a folder that is held open and has been checked, and
// follows no link from there, so a link that appears after the check leads nowhere.
#pragma once

#include <toolhost/roots.hpp>

#include "system/target.hpp"

namespace toolhost::host {

inline constexpr const char* kTrash = ".toolhost-trash";

/// A path that is within reach.
struct Spot {
  std::string path;  // Absolute, and without links.
  std::string root;  // The root that holds it, if any does.
  Words hidden;      // What lies below it and is out of reach, from ".".
  mode_t mode = 0;   // 0 if nothing is there.
  int64_t size = 0;
  bool holds_code = false;
  bool holds_root = false;

  std::string folder() const;
  std::string name() const;
  bool exists() const { return mode != 0; }
  bool is_folder() const { return S_ISDIR(mode); }

  /// These return the spot, or throw Error.
  const Spot& existing() const;
  const Spot& vacant() const;
  const Spot& as_file() const;
  const Spot& as_folder() const;
  /// Neither a root nor anything of toolhost's own would go with it.
  const Spot& movable() const;
};

enum class Links : uint8_t { follow, keep };

class Disk {
 public:
  explicit Disk(const Target& machine);

  /// Throws Error if it is out of reach.
  Spot locate(const std::string& path, Links links = Links::follow) const;

  /// Runs a script in the spot's folder, with "./NAME" as $1.
  Exec::Reply beside(const Spot& spot, Command command) const;
  /// Runs a script in the spot, which is a folder.
  Exec::Reply inside(const Spot& spot, Command command) const;
  /// Runs a script beside `from`, in which $1 is that and $2 is `to`.
  Exec::Reply between(const Spot& from, const Spot& to, Command command) const;

  std::string read(const Spot& file, int64_t offset, int64_t length) const;
  /// Atomically, keeping the mode and the owner. Throws WriteConflict unless the file still holds `expected_bytes`, or
  /// without those, still does not exist.
  void write(const Spot& file, const std::string& bytes, const MaybeText& expected_bytes) const;
  /// With those above it.
  void make_folder(const std::string& path, const char* mode = "") const;

  /// Only on this machine.
  Fd open_folder(const Spot& spot) const;

  const Target& target;

 private:
  struct Folder {
    std::string path;
    Fd held{};  // On this machine.
    std::string way_in() const;
  };
  struct Bounds {
    Words roots, reserved, keys;
  };

  Bounds find_here(const std::string& path, Links links, Spot& spot) const;
  Bounds find_there(const std::string& path, Links links, Spot& spot) const;
  Place place_of(const Spot& spot) const;
  Folder folder_of(const Spot& spot) const;
  Exec::Reply run_in(const Folder& folder, Command command) const;

  bool confined_;
  Words key_places_;  // Those that this caller may not reach.
  Roots roots_;
};

}  // namespace toolhost::host
