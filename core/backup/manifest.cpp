#include "core/backup/manifest.hpp"

#include <filesystem>

#include "core/backup/layout.hpp"
#include "core/base/build_info.hpp"
#include "core/base/clock.hpp"
#include "core/base/files.hpp"

namespace toolhost::backup {

Installation Installation::describe_local(std::string config_path, std::string state_directory) {
  std::string real_state_directory = std::filesystem::weakly_canonical(state_directory);
  return {resolve_path("~"), std::move(config_path), std::move(state_directory), std::move(real_state_directory)};
}

Fields<Installation> Installation::fields() {
  return {arg(&Installation::home_directory, "home_directory", ""), arg(&Installation::config_path, "config_path", ""),
          arg(&Installation::state_directory, "state_directory", ""),
          arg(&Installation::real_state_directory, "real_state_directory", "")};
}

Fields<Manifest> Manifest::fields() {
  return {arg(&Manifest::format, "format", ""), arg(&Manifest::toolhost_version, "toolhost_version", ""),
          arg(&Manifest::created, "created", ""), arg(&Manifest::installation, "installation", "")};
}

void write_manifest(const std::string& directory, const Installation& installation) {
  const Manifest manifest{
      .toolhost_version = std::string(kVersion), .created = iso_time(unix_time_ms()), .installation = installation};
  write_private_file(cat(directory, '/', kManifestName), to_json(manifest).str() + '\n');
}

Manifest read_manifest(const std::string& directory) {
  constexpr size_t kMaxManifestBytes = 65536;
  const std::string path = cat(directory, '/', kManifestName);
  if (!path_exists(path)) throw Error(cat("It is not a toolhost backup: it has no ", kManifestName, '.'));
  const JsonDocument document(read_file(path, kMaxManifestBytes));
  if (document["format"].integer() != Manifest().format) {
    throw Error(cat("It has backup format ", document["format"].text(), ", and this toolhost reads format ",
                    Manifest().format, ". Upgrade toolhost."));
  }
  return from_json<Manifest>(document.root());
}

}  // namespace toolhost::backup
