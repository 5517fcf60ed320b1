#pragma once

#include <string>
#include <toolhost/fields.hpp>

namespace toolhost::containers {

struct Settings {
  std::string host;
  std::string catalog;
  std::string apps_dir;
  std::string machine_apps_dir = ".local/share/toolhost/apps";
  std::string compose;
  std::string helper_image = "docker.io/library/busybox:stable";

  static Fields<Settings> fields() {
    return {arg(&Settings::host, "host", "The engine, such as unix:///run/docker.sock").optional(),
            arg(&Settings::catalog, "catalog", "A CasaOS app store: a folder, a zip file or its URL").optional(),
            arg(&Settings::apps_dir, "apps_dir", "The apps' data folder").optional(),
            arg(&Settings::machine_apps_dir, "machine_apps_dir", "The same on other machines").not_empty().optional(),
            arg(&Settings::compose, "compose", "Docker Compose's program").optional(),
            arg(&Settings::helper_image, "helper_image", "An image with tar, for volumes on Podman").optional()};
  }
};

}  // namespace toolhost::containers
