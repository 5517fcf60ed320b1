#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace toolhost {

/// "host:port", "[::1]:port" or a host alone, as in the `listen` setting and the Host header.
struct Address {
  /// Empty if `text` has none of these forms.
  static std::optional<Address> parse(std::string_view text);

  bool is_numeric() const;
  bool is_loopback() const;
  std::string text() const;
  bool operator==(const Address&) const = default;

  std::string host;  // In lower case, without brackets.
  std::optional<int> port;
};

}  // namespace toolhost
