#pragma once

#include <string_view>
#include <toolhost/json.hpp>

namespace toolhost::mcp {

inline bool is_template(std::string_view uri) { return uri.contains('{'); }

/// The variables' values, percent-decoded, as an object; absent if `uri` does not match. A {name} stands for
/// part of one path segment, and a {+name} may span several. A name that is repeated has one value.
JsonText match_template(std::string_view pattern, std::string_view uri);

}  // namespace toolhost::mcp
