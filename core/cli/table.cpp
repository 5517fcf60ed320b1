#include "core/cli/table.hpp"

#include <algorithm>
#include <toolhost/text.hpp>

#include "core/base/visible.hpp"

namespace toolhost::cli {
namespace {

/// What follows "key:" or "-".
std::string outline(Json value, const std::string& indent) {
  const std::string new_line = "\n" + indent;
  std::string text;
  for (const auto [key, member] : value.members())
    text += cat(new_line, make_visible(key), ':', outline(member, indent + "  "));
  for (const Json item : value.items()) {
    const std::string inner = outline(item, indent + "  ");
    text += cat(new_line, "- ", trim(inner));
  }
  if (!text.empty() || value.text().empty()) return text;
  std::string_view scalar = value.text();
  if (scalar.ends_with('\n')) scalar.remove_suffix(1);
  return (!scalar.contains('\n') ? " " : new_line) + make_visible(scalar, new_line, "\t");
}

}  // namespace

std::string format_table(const std::vector<Row>& rows, std::vector<size_t>& widths) {
  std::vector<Row> shown = rows;
  for (Row& row : shown) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      row[i] = make_visible(row[i]);
      widths[i] = std::max(widths[i], count_characters(row[i]));
    }
  }
  std::string text;
  for (const Row& row : shown) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) line.append(row[i]).append(widths[i] + 2 - count_characters(row[i]), ' ');
    text.append(line, 0, line.find_last_not_of(' ') + 1).append("\n");
  }
  return text;
}

std::string format_table(const std::vector<Row>& rows) {
  std::vector<size_t> widths;
  return format_table(rows, widths);
}

std::string format_outline(Json value) { return cat(trim(outline(value, "")), '\n'); }

}  // namespace toolhost::cli
