#include "core/config/rule_syntax.hpp"

#include <cctype>
#include <toolhost/strings.hpp>
#include <toolhost/text.hpp>

namespace toolhost {
namespace {

/// The first character of `pattern` that no tool name can match, or nullopt. Bracket expressions are not examined.
std::optional<char> find_invalid_character(std::string_view pattern) {
  const size_t bracket_start = pattern.find('[');
  const size_t bracket_end = pattern.rfind(']');
  for (size_t index = 0; index < pattern.size(); ++index) {
    const char character = pattern[index];
    const bool is_in_brackets = bracket_end != std::string_view::npos && bracket_start <= index && index <= bracket_end;
    const bool is_valid = std::isalnum(static_cast<unsigned char>(character)) != 0 || contains("_-*?\\", character);
    if (!is_in_brackets && !is_valid) return character;
  }
  return std::nullopt;
}

std::string_view suggest_rule_syntax(char invalid_character) {
  if (contains("(:", invalid_character)) return "A rule covers a whole tool, and cannot select arguments.";
  if (contains(",;|{ ", invalid_character)) return "Write one rule for each tool.";
  return "A tool name has only letters, digits, '_' and '-', and the wildcards are *, ? and [...].";
}

}  // namespace

std::optional<std::string> describe_rule_syntax_error(std::string_view rule_name) {
  const std::string_view pattern = trim(rule_name);
  const std::optional<char> invalid_character = pattern.empty() ? '\0' : find_invalid_character(pattern);
  if (!invalid_character) return std::nullopt;
  return cat('"', abridge(pattern, 200), "\" is neither a tool name nor a pattern such as delete_*. ",
             suggest_rule_syntax(*invalid_character));
}

}  // namespace toolhost
