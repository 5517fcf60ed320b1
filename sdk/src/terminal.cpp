#include <utf8cpp/utf8.h>

#include <algorithm>
#include <bit>
#include <iterator>
#include <toolhost/numbers.hpp>
#include <toolhost/terminal.hpp>
#include <toolhost/text.hpp>
#include <utility>
#include <vector>

#include "scan.hpp"

namespace toolhost {
namespace {

constexpr char kEscape = '\x1b';
constexpr char32_t kReplacement = U'\uFFFD';
constexpr size_t kUnfinished = std::string_view::npos;
/// A longer code is taken for binary data, so that a stray ESC cannot swallow the text after it.
constexpr size_t kLongestCode = 4096;
/// Cursor movement pads a line up to here, so that a few bytes never turn into many.
constexpr size_t kWidestPadding = 200;

bool in_range(char byte, char first, char last) { return byte >= first && byte <= last; }

/// The length of the ECMA-48 code that starts with the ESC at the front of `text`.
size_t code_length(std::string_view text) {
  if (text.size() < 2) return kUnfinished;
  const size_t reach = std::min(text.size(), kLongestCode);
  const size_t cut_off = reach < kLongestCode ? kUnfinished : 1;
  if (std::string_view("]PX^_").contains(text[1])) {
    // A string, such as a window title. The ESC \ that may end it is a code of its own.
    const size_t end = text.substr(0, reach).find_first_of("\a\x1b\n", 2);
    if (end == std::string_view::npos) return cut_off;
    return text[end] == '\a' ? end + 1 : end;
  }
  const bool has_parameters = text[1] == '[';
  size_t at = has_parameters ? 2 : 1;
  while (at < reach && in_range(text[at], ' ', has_parameters ? '?' : '/')) ++at;
  if (at == reach) return cut_off;
  return in_range(text[at], '0', '~') ? at + 1 : at;
}

/// As much of a terminal as line-by-line programs use. It has no edges and forgets no line.
class Screen {
 public:
  void put(char32_t character) {
    std::u32string& line = lines_[row_];
    // Text right after a carriage return is a redrawing, even where it is shorter than the last.
    if (std::exchange(returned_, false)) line.clear();
    if (column_ > line.size()) line.resize(std::clamp(kWidestPadding, line.size(), column_), U' ');
    column_ = std::min(column_, line.size());
    line.replace(column_++, 1, 1, character);
  }

  void control(char byte) {
    if (byte == '\n' || byte == '\v' || byte == '\f') {
      new_line();
    } else if (byte == '\r') {
      column_ = 0;
      returned_ = true;
    } else if (byte == '\b') {
      column_ -= std::min<size_t>(column_, 1);
    } else if (byte != '\a' && byte != '\x0e' && byte != '\x0f') {
      put(kReplacement);
    }
  }

  /// `code` is what follows ESC [.
  void obey(std::string_view code) {
    const auto given = leading_number<uint16_t>(code);
    const size_t count = std::max<size_t>(given, 1);
    const char command = code.back();
    if (command == 'm' || code.starts_with('?')) return;
    returned_ = false;
    if (command == 'A' || command == 'F') row_ -= std::min(row_, count);
    if (command == 'B' || command == 'E') row_ = std::min(row_ + count, lines_.size() - 1);
    if (command == 'E' || command == 'F') column_ = 0;
    if (command == 'C') column_ += count;
    if (command == 'D') column_ -= std::min(column_, count);
    if (command == 'G') column_ = count - 1;
    if (command == 'K') erase_line_from(given == 0 ? column_ : 0);
    if (command == 'J' && given == 0) {
      erase_line_from(column_);
      lines_.resize(row_ + 1);
    }
    // A log has no fixed places, so what is drawn at one goes on a fresh line.
    if (command == 'H' || command == 'f') {
      row_ = lines_.size() - 1;
      column_ = 0;
      if (!lines_.back().empty()) new_line();
    }
  }

  std::string text() const {
    std::string text;
    for (const std::u32string& line : lines_) {
      utf8::utf32to8(line.begin(), line.end(), std::back_inserter(text));
      text += '\n';
    }
    text.pop_back();
    return text;
  }

 private:
  void new_line() {
    if (++row_ == lines_.size()) lines_.emplace_back();
    column_ = 0;
    returned_ = false;
  }

  void erase_line_from(size_t column) { lines_[row_].resize(std::min(column, lines_[row_].size())); }

  std::vector<std::u32string> lines_{1};
  size_t row_ = 0;
  size_t column_ = 0;
  bool returned_ = false;
};

constexpr auto kIsText = [](auto byte) {
  return ((byte >= ' ') & (byte != 0x7F)) | (byte < 0) | (byte == '\n') | (byte == '\t');
};

}  // namespace

std::string clean_text(std::string_view bytes) {
  std::string valid = to_utf8(bytes);
  if (skip_while(valid, 0, kIsText) == valid.size()) return valid;
  Screen screen;
  for (std::string_view rest = valid; !rest.empty();) {
    if (rest[0] == kEscape) {
      const std::string_view code = rest.substr(0, code_length(rest));
      if (code.size() > 2 && code[1] == '[') screen.obey(code.substr(2));
      rest.remove_prefix(code.size());
    } else if (rest[0] == '\n' || kIsText(static_cast<signed char>(rest[0])) == 0) {
      screen.control(rest[0]);
      rest.remove_prefix(1);
    } else {
      const auto* next = rest.begin();
      screen.put(utf8::unchecked::next(next));
      rest = {next, rest.end()};
    }
  }
  return screen.text();
}

std::string_view without_unfinished_end(std::string_view bytes) {
  const std::string_view end = bytes.substr(bytes.size() - std::min(bytes.size(), kLongestCode));
  if (const size_t code = end.rfind(kEscape); code != kUnfinished && code_length(end.substr(code)) == kUnfinished) {
    return bytes.substr(0, bytes.size() - end.size() + code);
  }
  for (size_t back = 1; back <= std::min<size_t>(3, bytes.size()); ++back) {
    const int length = std::countl_one(static_cast<unsigned char>(bytes[bytes.size() - back]));
    if (length == 1) continue;
    return length <= 4 && static_cast<size_t>(length) > back ? bytes.substr(0, bytes.size() - back) : bytes;
  }
  return bytes;
}

}  // namespace toolhost
