#pragma once

#include <string>
#include <string_view>
#include <toolhost/digest.hpp>

namespace toolhost::buttons {

/// The same for names that differ only in letter case, in any alphabet, or in the spaces around them.
std::string folded(std::string_view name);

/// A random UUID.
std::string new_id();

/// A name in double quotes, for a message.
std::string in_quotes(std::string_view name);

}  // namespace toolhost::buttons
