// Output for people.
#pragma once

#include <string>
#include <toolhost/json.hpp>
#include <vector>

namespace toolhost::cli {

using Row = std::vector<std::string>;

/// Aligned columns, with hidden characters spelled out. `widths` are the least widths, and grow to fit.
std::string format_table(const std::vector<Row>& rows, std::vector<size_t>& widths);
std::string format_table(const std::vector<Row>& rows);

/// JSON as indented "key: value" lines.
std::string format_outline(Json value);

}  // namespace toolhost::cli
