// The names of a backup's entries. A directory with this layout can be restored too.
#pragma once

namespace toolhost::backup {

inline constexpr const char* kManifestName = "manifest.json";
inline constexpr const char* kConfigName = "config.toml";
inline constexpr const char* kStateName = "state";
/// A JSON array with the name of each top-level entry of which some file could not be read.
inline constexpr const char* kIncompleteName = "incomplete.json";
/// The archive's last entry.
inline constexpr const char* kChecksumName = "checksum";

}  // namespace toolhost::backup
