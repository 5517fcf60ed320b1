// What the host and plugins both need to know about masking.
#pragma once

#include <cstddef>
#include <string_view>

namespace toolhost {

/// Replaces a secret in whatever a client or a person is shown.
inline constexpr std::string_view kSecretMask = "[masked]";

constexpr size_t count_masks(std::string_view text) {
  size_t count = 0;
  for (size_t index = 0; (index = text.find(kSecretMask, index)) != std::string_view::npos; ++index) ++count;
  return count;
}

/// The bytes from `begin` up to, but not including, `end`.
struct ByteRange {
  size_t begin = 0, end = 0;
  bool operator==(const ByteRange&) const = default;
};

}  // namespace toolhost
