#pragma once

#include <toolhost/ext/secrets.h>

#include <optional>
#include <string>
#include <toolhost/masking.hpp>
#include <toolhost/plugin.hpp>
#include <vector>

namespace toolhost {

inline constexpr size_t kMinSecretBytes = 4;
inline constexpr size_t kMaxSecretBytes = 16384;

/// Whether a variable, option or member of this name probably holds a secret.
bool sounds_secret(std::string_view name);

/// The owner's sealed values, by name. Copies are cheap.
class Secrets {
 public:
  explicit Secrets(const Plugin& plugin);

  std::optional<std::string> get(std::string_view name) const;
  void set(std::string_view name, std::string_view value) const;
  void remove(std::string_view name) const;
  /// The host masks results by itself. Use this before you cut a text, which could leave half a secret.
  /// Output that is still being written is `unfinished`: the start of a secret is masked at its end too.
  std::string mask(std::string_view text, bool unfinished = false) const;

  /// Where secrets lie in `bytes`, which need not be UTF-8: see th_secrets::find.
  std::vector<ByteRange> find_ranges(std::string_view bytes, bool partial = false) const;
  /// The most bytes that one secret can take in any encoding, or 0 if none is stored. To find every secret that
  /// overlaps a part of a file, search this much more on either side.
  size_t get_max_encoded_size() const;
  /// Call this before `replacement`, from a client, overwrites `current`, which the client has only seen masked. Throws
  /// Error, which names `subject`, if kSecretMask would be stored in place of a secret.
  void reject_mask_overwrite(std::string_view subject, std::string_view current, std::string_view replacement) const;

 private:
  const th_host* host_;
  const th_secrets* table_;
};

}  // namespace toolhost
