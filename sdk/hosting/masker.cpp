#include "hosting/masker.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstring>
#include <toolhost/error.hpp>
#include <toolhost/strings.hpp>
#include <toolhost/text.hpp>
#include <toolhost/transcoder.hpp>
#include <vector>

namespace toolhost::hosting {
namespace {

/// How much of the start of `value` ends `text`. Less than four bytes count as chance.
size_t begun_at_end(std::string_view text, std::string_view value) {
  for (size_t size = std::min(text.size(), value.size()); size >= 4; --size) {
    if (text.ends_with(value.substr(0, size))) return size;
  }
  return 0;
}

/// `hidden` has a flag for each byte of `text`, or is empty while nothing has matched.
void mark_matches(std::string_view text, std::string_view value, std::vector<bool>& hidden) {
  for (size_t from = 0; from + value.size() <= text.size();) {
    const void* match = memmem(text.data() + from, text.size() - from, value.data(), value.size());
    if (match == nullptr) break;
    const auto start = static_cast<const char*>(match) - text.data();
    hidden.resize(text.size());
    std::fill_n(hidden.begin() + start, value.size(), true);
    from = static_cast<size_t>(start) + value.size();
  }
}

void mark_prefix_at_end(std::string_view text, std::string_view value, std::vector<bool>& hidden) {
  if (const size_t prefix_size = begun_at_end(text, value); prefix_size > 0) {
    hidden.resize(text.size());
    std::fill_n(hidden.rbegin(), prefix_size, true);
  }
}

/// The lines of `values`, except those that are only a little punctuation, such as a closing brace.
std::vector<std::string> split_secret_lines(const std::set<std::string>& values) {
  std::vector<std::string> lines;
  for (const std::string& value : values) {
    for (std::string& line : split(value, "\r\n")) {
      if (line.size() >= 4 || std::ranges::any_of(line, [](unsigned char byte) { return std::isalnum(byte) != 0; }))
        lines.push_back(std::move(line));
    }
  }
  return lines;
}

std::string decode_hex(std::string_view digits) {
  std::string bytes(digits.size() / 2, '\0');
  for (size_t index = 0; index < bytes.size(); ++index) {
    const char* pair = &digits[2 * index];
    uint8_t byte = 0;
    if (std::from_chars(pair, pair + 2, byte, 16).ptr != pair + 2) throw Error("hex: expected hexadecimal digits.");
    bytes[index] = static_cast<char>(byte);
  }
  return bytes;
}

}  // namespace

void Masker::add(std::string_view secret) {
  const std::string quoted = JsonText(secret).str();
  // Terminals, editors and the cleaning of output all change line ends.
  std::string with_lf(secret);
  std::erase(with_lf, '\r');
  std::string with_crlf;
  for (const char letter : with_lf) with_crlf.append(letter == '\n' ? "\r" : "").push_back(letter);
  for (const std::string& form : {std::string(secret), quoted.substr(1, quoted.size() - 2), with_lf, with_crlf}) {
    if (!form.empty()) values_.insert(form);
  }
}

std::string Masker::mask(std::string_view text, bool unfinished) const {
  // All the matches are marked before any is replaced, so secrets that overlap are hidden whole.
  std::vector<bool> hidden;
  for (const std::string& value : values_) {
    mark_matches(text, value, hidden);
    if (unfinished) mark_prefix_at_end(text, value, hidden);
  }
  if (hidden.empty()) return std::string(text);
  std::string masked;
  for (size_t i = 0; i < text.size(); ++i) {
    if (!hidden[i]) {
      masked += text[i];
    } else if (i == 0 || !hidden[i - 1]) {
      masked += kMask;
    }
  }
  return masked;
}

JsonText Masker::mask_string(Json value, bool unfinished) const {
  if (!value.is_string() || empty()) return {};
  const std::string masked = mask(value.text(), unfinished);
  return masked != value.text() ? JsonText(masked) : JsonText();
}

std::vector<ByteRange> Masker::find_ranges(std::string_view bytes, bool partial) const {
  const std::vector<std::string> values =
      partial ? split_secret_lines(values_) : std::vector<std::string>(values_.begin(), values_.end());
  std::vector<bool> hidden;
  for (const std::string& value : values) {
    mark_matches(bytes, value, hidden);
    if (partial) mark_prefix_at_end(bytes, value, hidden);
  }
  // Loading iconv's modules costs more than the search, and in a wide encoding ASCII always comes with NUL bytes.
  const auto is_ascii = [](std::string_view text) { return count_characters(text) == text.size(); };
  const bool needs_transcoding = contains(bytes, '\0') || !std::ranges::all_of(values, is_ascii);
  for (const char* encoding : {"UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE", "ISO-8859-1", "WINDOWS-1252"}) {
    if (!needs_transcoding) break;
    const Transcoder transcoder("UTF-8", encoding);
    for (const std::string& value : values) {
      if (const auto encoded = transcoder.convert(value); encoded && !encoded->empty() && *encoded != value)
        mark_matches(bytes, *encoded, hidden);
    }
  }
  std::vector<ByteRange> ranges;
  for (size_t index = 0; index < hidden.size(); ++index) {
    if (!hidden[index]) continue;
    if (ranges.empty() || ranges.back().end != index) ranges.push_back({index, index});
    ++ranges.back().end;
  }
  return ranges;
}

JsonText Masker::answer_find_request(Json request) const {
  constexpr size_t kMaxExpansion = 4;  // From ASCII to UTF-32.
  size_t max_size = 0;
  for (const std::string& value : values_) max_size = std::max(max_size, kMaxExpansion * value.size());
  JsonText ranges = json_array();
  if (const std::string bytes = decode_hex(request["hex"].string()); !bytes.empty()) {
    for (const auto [begin, end] : find_ranges(bytes, request["partial"].is_true()))
      ranges.push(json_array({begin, end}));
  }
  return json_object({{"ranges", ranges}, {"max_size", max_size}});
}

}  // namespace toolhost::hosting
