// The encodings of text files. Only a byte order mark or the caller names one: nothing is guessed.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace toolhost::host {

enum class Encoding : uint8_t { utf8, utf16le, utf16be, windows1252, iso8859_1 };
/// These are also iconv's names.
constexpr auto enum_names(Encoding /*tag*/) {
  return std::array{"utf-8", "utf-16le", "utf-16be", "windows-1252", "iso-8859-1"};
}

/// Describes the `encoding` argument of each tool that has one.
inline constexpr const char* kEncodingDescription = "Of a file without a byte order mark";

/// The encoding that a byte order mark at the start of `file_prefix` names, or else `requested`.
Encoding select_encoding(std::string_view file_prefix, Encoding requested);
/// In bytes.
size_t get_code_unit_size(Encoding encoding);

/// To UTF-8. Absent if `bytes` is invalid. Bytes in Encoding::utf8 are returned unchecked, here and below.
std::optional<std::string> decode_text(std::string_view bytes, Encoding encoding);
/// The same, with U+FFFD for each invalid code unit.
std::string decode_text_lossily(std::string_view bytes, Encoding encoding);
/// How many bytes were decoded to `text` by either function.
size_t get_encoded_size(std::string_view text, Encoding encoding);
/// Throws Error, which names the character, if `encoding` lacks one.
std::string encode_text(std::string_view text, Encoding encoding);

}  // namespace toolhost::host
