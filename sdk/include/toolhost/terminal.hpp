// From what a program writes for a terminal to what a person would see there.
#pragma once

#include <string>
#include <string_view>

namespace toolhost {

/// Valid UTF-8 without terminal codes. Of a line that was redrawn, the last drawing is left. Binary
/// bytes become U+FFFD.
std::string clean_text(std::string_view bytes);

/// `bytes` without a character or terminal code that is cut off at its end.
std::string_view without_unfinished_end(std::string_view bytes);

}  // namespace toolhost
