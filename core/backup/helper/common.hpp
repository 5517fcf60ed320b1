#pragma once

#include <archive.h>
#include <archive_entry.h>

#include <array>
#include <memory>
#include <string>
#include <toolhost/digest.hpp>
#include <toolhost/text.hpp>

#include "core/backup/layout.hpp"

namespace toolhost::backup {

using ArchiveHandle = std::unique_ptr<archive, int (*)(archive*)>;
using Buffer = std::array<char, 65536>;

/// Throws Error, which starts with `context`, if libarchive's `status` is a warning or an error.
inline void check_status(const ArchiveHandle& handle, la_ssize_t status, std::string_view context) {
  if (status >= 0) return;
  const char* reason = archive_error_string(handle.get());
  throw Error(cat(context, ": ", reason != nullptr ? trim(reason) : "unexpected end of data", '.'));
}

inline std::string_view to_string_view(const char* text) { return text != nullptr ? text : ""; }

/// BLAKE2b over each entry's metadata and content. libarchive does not verify gzip's own CRC.
class Checksum {
 public:
  Checksum() {
    require_sodium();
    crypto_generichash_init(&state_, nullptr, 0, crypto_generichash_BYTES);
  }

  void add_bytes(std::string_view bytes) {
    crypto_generichash_update(&state_, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  }

  void add_metadata(archive_entry* entry) {
    add_bytes(cat(to_string_view(archive_entry_pathname(entry)), '\0', to_string_view(archive_entry_symlink(entry)),
                  '\0', archive_entry_mode(entry), ' ', archive_entry_uid(entry), ' ', archive_entry_gid(entry), ' ',
                  archive_entry_mtime(entry), ' ', archive_entry_size(entry), '\0'));
  }

  /// Of what has been added so far, in hexadecimal.
  std::string get_digest() const {
    crypto_generichash_state state = state_;
    std::string hash(crypto_generichash_BYTES, '\0');
    crypto_generichash_final(&state, reinterpret_cast<unsigned char*>(hash.data()), hash.size());
    return hex(hash);
  }

 private:
  crypto_generichash_state state_{};
};

}  // namespace toolhost::backup
