#pragma once

#include <toml++/toml.h>

#include <sstream>
#include <toolhost/json.hpp>
#include <toolhost/slips.hpp>
#include <toolhost/text.hpp>

namespace toolhost::packs {

inline JsonText node_to_json(const toml::node& node, size_t depth) {
  constexpr size_t kMaxDepth = 32;
  if (depth > kMaxDepth) throw Error(cat("Line ", node.source().begin.line, " nests deeper than ", kMaxDepth, '.'));
  if (const auto* table = node.as_table()) {
    JsonText object = json_object();
    for (const auto& [key, value] : *table) object.add(key.str(), node_to_json(value, depth + 1));
    return object;
  }
  if (const auto* array = node.as_array()) {
    JsonText items = json_array();
    for (const toml::node& item : *array) items.push(node_to_json(item, depth + 1));
    return items;
  }
  if (node.is_string()) return node.as_string()->get();
  if (node.is_integer()) return node.as_integer()->get();
  if (node.is_boolean()) return node.as_boolean()->get();
  std::ostringstream text;
  text << toml::node_view(node);
  return text.str();
}

/// Floats and dates, which no field takes, become strings.
inline JsonText toml_to_json(std::string_view text) try {
  if (text.contains('\0') || !is_utf8(text)) throw Error("It is not UTF-8. Save it as UTF-8.");
  // toml++ limits nested brackets, but recurses for each part of a dotted key.
  constexpr int64_t kMaxDots = 5000;
  for (const std::string_view line : pieces(text, '\n')) {
    if (std::ranges::count(line, '.') > kMaxDots)
      throw Error(cat("A line has more than ", kMaxDots, " dots, which could nest too deeply. Split it."));
  }
  return node_to_json(toml::parse(text), 0);
} catch (const toml::parse_error& error) {
  const toml::source_position at = error.source().begin;
  const std::string_view slip = likely_toml_slip(text, at.line);
  throw Error(cat("Line ", at.line, ", column ", at.column, " is not valid TOML. ",
                  slip.empty() ? cat(error.description(), '.') : std::string(slip)));
}

inline void append_as_toml(Json value, toml::array& array) {
  toml::array parts;
  if (value.is_object()) {
    toml::table table;
    for (const auto [key, member] : value.members()) {
      append_as_toml(member, parts);
      table.insert(key, std::move(parts.back()));
    }
    array.push_back(std::move(table));
  } else if (value.is_array()) {
    for (const Json item : value.items()) append_as_toml(item, parts);
    array.push_back(std::move(parts));
  } else if (value.type() == JsonType::boolean) {
    array.push_back(value.is_true());
  } else if (const auto number = value.integer()) {
    array.push_back(*number);
  } else {
    array.push_back(std::string(value.text()));
  }
}

inline std::string json_to_toml(Json object) {
  toml::array holder;
  append_as_toml(object, holder);
  std::ostringstream text;
  text << toml::toml_formatter(holder[0], toml::format_flags::allow_unicode_strings) << '\n';
  return text.str();
}

}  // namespace toolhost::packs
