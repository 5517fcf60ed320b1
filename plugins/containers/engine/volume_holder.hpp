#pragma once

#include "work.hpp"

namespace toolhost::containers {

/// An engine reads and writes a volume only through a container. This is one, for as long as the object lasts.
///
/// On Docker it has an empty image and never runs, so it needs no download. Podman's archives lose the files' owners,
/// so there it runs the tar of `helper_image`.
class VolumeHolder {
 public:
  /// The one folder in a backup. As an entry of its own, it keeps the owner and mode of the volume itself.
  static constexpr std::string_view kFolder = "toolhost-volume";

  VolumeHolder(const Work& work, const std::string& volume, bool read_only);
  VolumeHolder(const VolumeHolder&) = delete;
  VolumeHolder& operator=(const VolumeHolder&) = delete;
  ~VolumeHolder() { clean_up(); }

  void save(int tar) const;
  /// `has_folder` says that all in the tar lies in kFolder.
  void restore(int tar, bool has_folder) const;

 private:
  void run_tar(Strings arguments, int input, int output) const;
  void clean_up() const;

  const Work& work_;
  std::string name_;
  bool runs_tar_;
};

}  // namespace toolhost::containers
