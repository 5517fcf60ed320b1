#include "core/config/config_file.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <sstream>
#include <toolhost/slips.hpp>
#include <toolhost/text.hpp>

namespace toolhost {
namespace {

/// toml++ recurses once for each dot of a key, so a long enough line would overflow the stack.
constexpr size_t kMaxLineBytes = 16384;
constexpr size_t kMaxNesting = 32;
constexpr std::string_view kUnknownKey = "unknown key.";

void check_text(const std::string& path, std::string_view text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") || text.contains('\0')) {
    throw ConfigError(cat(path, ":1: the file is UTF-16 or binary. Save it as UTF-8."));
  }
  for (size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    if (line.size() > kMaxLineBytes) {
      throw ConfigError(cat(path, ':', number, ": the line is longer than ", kMaxLineBytes, " bytes. Split it."));
    }
    if (!is_utf8(line)) throw ConfigError(cat(path, ':', number, ": the line is not UTF-8. Save the file as UTF-8."));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
  }
}

struct Converter {
  const std::string& path;
  std::map<KeyPath, uint32_t>& lines;
  KeyPath keys{};

  JsonText convert(const toml::node& node) {
    if (const auto* table = node.as_table()) {
      JsonText object = json_object();
      for (const auto& [key, value] : *table) object.add(key.str(), convert_at(std::string(key.str()), value));
      return object;
    }
    if (const auto* array = node.as_array()) {
      JsonText items = json_array();
      for (size_t i = 0; i < array->size(); ++i) items.push(convert_at(cat('[', i, ']'), (*array)[i]));
      return items;
    }
    if (node.is_string()) return node.as_string()->get();
    if (node.is_integer()) return node.as_integer()->get();
    if (node.is_floating_point()) return node.as_floating_point()->get();
    if (node.is_boolean()) return node.as_boolean()->get();
    std::ostringstream date;
    date << toml::node_view(node);
    return date.str();
  }

  JsonText convert_at(std::string key, const toml::node& node) {
    const uint32_t line = node.source().begin.line;
    if (keys.size() == kMaxNesting)
      throw ConfigError(cat(path, ':', line, ": keys nest deeper than ", kMaxNesting, "."));
    keys.push_back(std::move(key));
    lines[keys] = line;
    JsonText json = convert(node);
    keys.pop_back();
    return json;
  }
};

JsonText merge(Json upper, Json lower) {
  if (!upper.is_object() || !lower.is_object()) return upper ? upper : lower;
  JsonText merged = json_object();
  for (const auto [key, value] : upper.members()) merged.add(key, merge(value, lower[key]));
  for (const auto [key, value] : lower.members()) {
    if (!upper[key]) merged.add(key, value);
  }
  return merged;
}

/// toml++ counts lines and columns from 1, and columns in code points.
size_t get_byte_offset(std::string_view text, toml::source_position position) {
  size_t offset = text.size() - without_byte_order_mark(text).size();
  for (uint32_t line = 1; line < position.line; ++line) offset = text.find('\n', offset) + 1;
  for (uint32_t column = 1; column < position.column; ++column) {
    ++offset;
    while (offset < text.size() && (static_cast<unsigned char>(text[offset]) & 0xC0U) == 0x80U) ++offset;
  }
  return offset;
}

}  // namespace

std::string replace_toml_values(std::string_view text, const std::map<KeyPath, JsonText>& values) {
  std::string result(text);
  for (const auto& [keys, value] : values) {
    const toml::table root = toml::parse(result);
    toml::node_view<const toml::node> node(root);
    for (const std::string& key : keys) node = node.is_array() ? node[std::stoul(key.substr(1))] : node[key];
    const size_t begin = get_byte_offset(result, node.node()->source().begin);
    result.replace(begin, get_byte_offset(result, node.node()->source().end) - begin, value.str());
  }
  return result;
}

ConfigFile::ConfigFile(std::string path, std::string_view text) : path_(std::move(path)) {
  check_text(path_, text);
  try {
    written_ = json_ = std::make_shared<JsonDocument>(Converter{path_, lines_}.convert(toml::parse(text)).parse());
  } catch (const toml::parse_error& error) {
    const toml::source_position at = error.source().begin;
    const std::string_view slip = likely_toml_slip(text, at.line);
    const std::string cause = slip.empty() ? cat(error.description(), '.') : std::string(slip);
    throw ConfigError(cat(path_, ':', at.line, ':', at.column, ": this is not valid TOML. ", cause));
  }
}

ConfigFile::ConfigFile(const ConfigFile& file, Json stored) : ConfigFile(file) {
  json_ = std::make_shared<JsonDocument>(merge(written(), stored).parse());
}

Json ConfigFile::at(const KeyPath& keys) const {
  Json value = json_->root();
  for (const std::string& key : keys) value = value[key];
  return value;
}

uint32_t ConfigFile::line_of(KeyPath keys) const {
  for (; !keys.empty(); keys.pop_back()) {
    if (const auto found = lines_.find(keys); found != lines_.end()) return found->second;
  }
  return 1;
}

JsonText ConfigFile::checked(const KeyPath& keys, const Schema& schema) const {
  const JsonDocument nothing("{}");
  try {
    return schema.repair(at(keys) ? at(keys) : nothing.root(), Leniency::spelling);
  } catch (SchemaError& error) {
    for (SchemaFault& found : error.faults) {
      found.path.insert(found.path.begin(), keys.begin(), keys.end());
      if (found.problem.starts_with(kUnknownKey))
        found.problem.insert(kUnknownKey.size(), describe_place_of(found.path.back()));
    }
    std::ranges::stable_sort(error.faults, {}, [this](const SchemaFault& found) { return line_of(found.path); });
    std::vector<std::string> messages;
    for (const SchemaFault& found : error.faults) messages.emplace_back(fault(found.path, found.problem).what());
    throw ConfigError(join(messages, "\n"));
  }
}

ConfigError ConfigFile::fault(const KeyPath& keys, std::string_view problem) const {
  const std::string place = !keys.empty() && at(keys) && !sets(keys) ? "Settings" : cat(path_, ':', line_of(keys));
  return ConfigError{cat(place, ": ", SchemaFault{keys, std::string(problem)}.message())};
}

}  // namespace toolhost
