#include "files/encoding.hpp"

#include <algorithm>
#include <toolhost/fields.hpp>
#include <toolhost/transcoder.hpp>

namespace toolhost::host {
namespace {

const char* get_iconv_name(Encoding encoding) { return enum_names(encoding).at(static_cast<size_t>(encoding)); }

}  // namespace

Encoding select_encoding(std::string_view file_prefix, Encoding requested) {
  if (file_prefix.starts_with(kByteOrderMark)) return Encoding::utf8;
  if (file_prefix.starts_with("\xFF\xFE")) return Encoding::utf16le;
  return file_prefix.starts_with("\xFE\xFF") ? Encoding::utf16be : requested;
}

size_t get_code_unit_size(Encoding encoding) {
  return encoding == Encoding::utf16le || encoding == Encoding::utf16be ? 2 : 1;
}

std::optional<std::string> decode_text(std::string_view bytes, Encoding encoding) {
  if (encoding == Encoding::utf8) return std::string(bytes);
  return Transcoder(get_iconv_name(encoding), "UTF-8").convert(bytes);
}

std::string decode_text_lossily(std::string_view bytes, Encoding encoding) {
  if (encoding == Encoding::utf8) return std::string(bytes);
  const Transcoder transcoder(get_iconv_name(encoding), "UTF-8");
  std::string text = transcoder.convert_prefix(bytes);
  while (!bytes.empty()) {
    bytes.remove_prefix(std::min(bytes.size(), get_code_unit_size(encoding)));
    text += "\uFFFD" + transcoder.convert_prefix(bytes);
  }
  return text;
}

size_t get_encoded_size(std::string_view text, Encoding encoding) {
  if (encoding == Encoding::utf8) return text.size();
  const auto surrogate_pair_count = std::ranges::count_if(text, [](unsigned char byte) { return byte >= 0xF0; });
  return (count_characters(text) + static_cast<size_t>(surrogate_pair_count)) * get_code_unit_size(encoding);
}

std::string encode_text(std::string_view text, Encoding encoding) {
  if (encoding == Encoding::utf8) return std::string(text);
  std::string bytes = Transcoder("UTF-8", get_iconv_name(encoding)).convert_prefix(text);
  if (text.empty()) return bytes;
  size_t character_size = 1;
  while (character_size < 4 && utf8_prefix(text, character_size).empty()) ++character_size;
  throw Error(cat("Nothing was written: the file's encoding, ", name_of(encoding), ", has no character \"",
                  text.substr(0, character_size), "\"."));
}

}  // namespace toolhost::host
