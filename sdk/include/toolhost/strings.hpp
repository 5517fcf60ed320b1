// Finding, cutting and replacing in text.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace toolhost {

inline bool contains(std::string_view text, std::string_view part) { return text.contains(part); }
inline bool contains(std::string_view text, char letter) { return text.contains(letter); }

/// `from` must not be empty.
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// What comes before and after the first `separator`. Without one, all comes before.
std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator);
/// The pieces between separators, empty ones too. A separator at the very end adds none.
std::vector<std::string_view> pieces(std::string_view text, char separator);
/// The pieces between any of `separators`, without the empty ones.
std::vector<std::string> split(std::string_view text, std::string_view separators);

}  // namespace toolhost
