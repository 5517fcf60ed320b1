#include "core/calls/profile.hpp"

#include <algorithm>

namespace toolhost {
namespace {

constexpr size_t kMaxNameLength = 40;
constexpr size_t kMaxDescriptionBytes = 2048;

bool is_snake_case(std::string_view name) {
  const auto is_letter = [](char letter) { return letter >= 'a' && letter <= 'z'; };
  return is_letter(name[0]) && std::ranges::all_of(name, [&](char letter) {
           return is_letter(letter) || letter == '_' || (letter >= '0' && letter <= '9');
         });
}

void check_schema(Json schema, const std::string& place, std::vector<std::string>& found) {
  if (!schema["type"].is_string()) found.push_back(cat(place, R"( needs exactly one "type".)"));
  for (const char* keyword : {"oneOf", "anyOf", "allOf", "$ref"}) {
    if (schema[keyword]) found.push_back(cat(place, " uses ", keyword, ", which some clients refuse."));
  }
  if (schema["type"].string() == "array" && !schema["items"])
    found.push_back(cat(place, R"( is an array, so it needs "items".)"));
  if (schema["items"]) check_schema(schema["items"], place + "[]", found);
  if (schema["additionalProperties"].is_object()) check_schema(schema["additionalProperties"], place + ".*", found);
  for (const auto [name, property] : schema["properties"].members()) {
    const std::string field = cat(place, '.', name);
    if (trim(property["description"].string()).empty()) found.push_back(cat(field, " needs a description."));
    check_schema(property, field, found);
  }
}

}  // namespace

std::vector<std::string> profile_violations(const hosting::Declaration& tool) {
  std::vector<std::string> found;
  if (!is_snake_case(tool.name) || tool.name.size() > kMaxNameLength) {
    found.push_back(cat("The name must be snake_case, with at most ", kMaxNameLength, " characters."));
  }
  if (tool.description.size() >= kMaxDescriptionBytes) {
    found.push_back(cat("The description must be under ", kMaxDescriptionBytes, " bytes."));
  }
  check_schema(tool.input_schema.parse().root(), "input", found);
  if (!tool.output_schema.absent()) check_schema(tool.output_schema.parse().root(), "output", found);
  return found;
}

}  // namespace toolhost
