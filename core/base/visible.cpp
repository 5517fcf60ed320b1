#include "core/base/visible.hpp"

#include <fmt/core.h>
#include <utf8cpp/utf8.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <toolhost/quote.hpp>
#include <toolhost/text.hpp>

namespace toolhost {
namespace {

/// Controls, spaces that pass for a plain one, and Unicode's default-ignorable code points.
constexpr std::array<std::pair<uint32_t, uint32_t>, 20> kHidden{{
    {0x00, 0x1F},     {0x7F, 0xA0},     {0xAD, 0xAD},     {0x34F, 0x34F},     {0x61C, 0x61C},
    {0x115F, 0x1160}, {0x1680, 0x1680}, {0x17B4, 0x17B5}, {0x180B, 0x180F},   {0x2000, 0x200F},
    {0x2028, 0x202F}, {0x205F, 0x206F}, {0x3000, 0x3000}, {0x3164, 0x3164},   {0xFE00, 0xFE0F},
    {0xFEFF, 0xFEFF}, {0xFFA0, 0xFFA0}, {0xFFF0, 0xFFFB}, {0x1D173, 0x1D17A}, {0xE0000, 0xE0FFF},
}};

bool is_hidden(uint32_t code) {
  return std::ranges::any_of(kHidden, [&](auto range) { return code >= range.first && code <= range.second; });
}

bool steers(uint32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x202A && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::string spell_out(std::string_view text, bool (*chosen)(uint32_t), std::string_view line_break,
                      std::string_view tab) {
  const std::string valid = to_utf8(text);
  std::string shown;
  for (auto at = valid.begin(); at != valid.end();) {
    const auto start = at;
    const uint32_t code = utf8::unchecked::next(at);
    if (code == '\n' || code == '\t') {
      shown += code == '\n' ? line_break : tab;
    } else if (chosen(code)) {
      shown += fmt::format("\\u{{{:x}}}", code);
    } else {
      shown.append(start, at);
    }
  }
  return shown;
}

}  // namespace

std::string make_visible(std::string_view text, std::string_view line_break, std::string_view tab) {
  return spell_out(text, is_hidden, line_break, tab);
}

std::string make_harmless(std::string_view text) { return spell_out(text, steers, "\n", "\t"); }

std::string shell_word(std::string_view text) {
  const bool plain = !text.empty() && std::ranges::all_of(text, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("/._-+:,@").contains(static_cast<char>(letter));
  });
  return plain ? std::string(text) : quote_posix(text);
}

}  // namespace toolhost
