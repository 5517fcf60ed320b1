#include <utf8cpp/utf8.h>

#include <algorithm>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <iterator>
#include <numeric>
#include <toolhost/text.hpp>

#include "scan.hpp"

namespace toolhost {
namespace {

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

/// Levenshtein's, where swapping two neighbours counts as one edit.
size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<size_t> last = row;
  std::vector<size_t> before_last = row;
  for (size_t i = 1; i <= from.size(); ++i) {
    before_last.swap(last);
    last.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= to.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1)});
      const bool swapped = i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1];
      if (swapped) row[j] = std::min(row[j], before_last[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string Piece::join(std::initializer_list<Piece> pieces) {
  std::string text;
  size_t size = 0;
  for (const Piece& piece : pieces) size += piece.text_.size();
  text.reserve(size);
  for (const Piece& piece : pieces) {
    if (piece.is_number_) {
      text += piece.is_signed_ ? std::to_string(static_cast<int64_t>(piece.bits_)) : std::to_string(piece.bits_);
    } else {
      text += piece.text_;
    }
  }
  return text;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  std::string text;
  for (const std::string& piece : pieces) {
    if (&piece != pieces.data()) text += separator;
    text += piece;
  }
  return text;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  // Unlike tolower, this ignores the locale, and is done a vector at a time.
  for (char& letter : lowered) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return lowered;
}

std::string base64(std::string_view bytes) {
  namespace iterators = boost::archive::iterators;
  using Encoder = iterators::base64_from_binary<iterators::transform_width<const char*, 6, 8>>;
  std::string text(Encoder(bytes.begin()), Encoder(bytes.end()));
  return text.append((4 - text.size() % 4) % 4, '=');
}

bool is_utf8(std::string_view bytes) {
  // utfcpp decodes every character, so it gets only the stretches between those in ASCII.
  const auto is_ascii = [](auto byte) { return (byte & -128) == 0; };
  for (size_t start = 0; (start = skip_while(bytes, start, is_ascii)) < bytes.size();) {
    const auto* end = std::find_if(bytes.begin() + start, bytes.end(), is_ascii);
    if (!utf8::is_valid(bytes.begin() + start, end)) return false;
    start = static_cast<size_t>(end - bytes.begin());
  }
  return true;
}

std::string to_utf8(std::string_view bytes) {
  if (is_utf8(bytes)) return std::string(bytes);
  // utfcpp throws when the input ends inside a character, so it never gets to see that end.
  const std::string ended = cat(bytes, ' ');
  std::string text;
  utf8::replace_invalid(ended.begin(), ended.end(), std::back_inserter(text));
  text.pop_back();
  return text;
}

size_t count_characters(std::string_view text) {
  return text.size() - static_cast<size_t>(std::ranges::count_if(text, continues_character));
}

std::string_view utf8_prefix(std::string_view text, size_t bytes) {
  if (bytes >= text.size()) return text;
  for (int step = 0; step < 3 && bytes > 0 && continues_character(text[bytes]); ++step) --bytes;
  return text.substr(0, bytes);
}

std::string_view utf8_suffix(std::string_view text, size_t bytes) {
  if (bytes >= text.size()) return text;
  text.remove_prefix(text.size() - bytes);
  for (int step = 0; step < 3 && !text.empty() && continues_character(text[0]); ++step) text.remove_prefix(1);
  return text;
}

std::string abridge(std::string_view text, size_t bytes) {
  const std::string_view kept = utf8_prefix(text, bytes);
  if (kept.size() == text.size()) return std::string(text);
  return cat(kept, "... (", text.size() - kept.size(), " more bytes)");
}

std::string did_you_mean(std::string_view word, const std::vector<std::string>& candidates) {
  constexpr size_t kLongestWord = 128;
  const std::string typed = lower_case(trim(word.substr(0, kLongestWord)));
  const size_t tolerance = std::max<size_t>(1, (typed.size() + 1) / 3);
  const std::string* nearest = nullptr;
  size_t least = SIZE_MAX;
  for (const std::string& candidate : candidates) {
    const std::string name = lower_case(candidate);
    const size_t distance = edit_distance(typed, name);
    const bool overlaps = std::min(typed.size(), name.size()) >= 3 && (name.contains(typed) || typed.contains(name));
    if ((distance <= tolerance || overlaps) && distance < least) {
      least = distance;
      nearest = &candidate;
    }
  }
  return nearest != nullptr ? cat(" Did you mean \"", *nearest, "\"?") : "";
}

}  // namespace toolhost
