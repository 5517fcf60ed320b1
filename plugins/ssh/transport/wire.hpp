// The numbers and strings of which SSH's and SFTP's packets are made (RFC 4251, section 5).
#pragma once

#include <cstdint>
#include <string>
#include <toolhost/posix.hpp>
#include <utility>

namespace toolhost::ssh {

template <class Number>
std::string wire(Number number) {
  std::string bytes(sizeof number, '\0');
  for (size_t i = sizeof number; i-- > 0; number >>= 8U) bytes[i] = static_cast<char>(number);
  return bytes;
}

inline std::string length_of(std::string_view text) { return wire(static_cast<uint32_t>(text.size())); }
inline std::string sized(std::string_view text) { return cat(length_of(text), text); }

/// Takes fields off the front of bytes that it does not own. Throws Error at their end.
class WireReader {
 public:
  explicit WireReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view bytes(size_t count) {
    if (count > rest_.size()) throw Error("The server sent a reply that is cut short.");
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }
  template <class Number = uint32_t>
  Number number() {
    uint64_t value = 0;
    for (const char byte : bytes(sizeof(Number))) value = value << 8U | static_cast<unsigned char>(byte);
    return static_cast<Number>(value);
  }
  std::string_view text() { return bytes(number()); }
  /// Whether all of the next text has arrived.
  bool has_text() const {
    return rest_.size() >= sizeof(uint32_t) && rest_.size() - sizeof(uint32_t) >= WireReader(rest_).number();
  }
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

}  // namespace toolhost::ssh
