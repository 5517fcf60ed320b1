#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <toolhost/error.hpp>
#include <utility>
#include <vector>

namespace toolhost {

inline constexpr size_t kMaxJsonDepth = 64;

enum class JsonType : uint8_t { absent, null, boolean, number, string, array, object };

/// A parsed document is a flat list of these. A container is followed by its contents.
struct JsonNode {
  const char* data;
  uint32_t size;
  uint32_t extent : 29;  // This node and everything inside it.
  JsonType type : 3;
};

/// A view of one value in a JsonDocument. Asking for what is not there gives an absent value, so
/// look-ups chain safely: message["params"]["name"].string().
class Json {
 public:
  struct Member;
  template <class Item>
  class Range;

  Json() = default;
  explicit Json(const JsonNode& node) : node_(&node) {}

  JsonType type() const { return node_ != nullptr ? node_->type : JsonType::absent; }
  explicit operator bool() const { return node_ != nullptr; }
  bool is_null() const { return type() == JsonType::null; }
  bool is_string() const { return type() == JsonType::string; }
  bool is_array() const { return type() == JsonType::array; }
  bool is_object() const { return type() == JsonType::object; }
  bool is_true() const { return type() == JsonType::boolean && *node_->data == 't'; }

  std::string_view string(std::string_view fallback = {}) const { return is_string() ? text() : fallback; }
  std::optional<int64_t> integer() const;
  std::optional<double> number() const;

  /// A string's own text, or any other value's JSON as it was written.
  std::string_view text() const {
    return node_ != nullptr ? std::string_view(node_->data, node_->size) : std::string_view();
  }

  Json operator[](std::string_view key) const;
  Range<Json> items() const;
  Range<Member> members() const;
  /// The number of items or members.
  size_t size() const;

 private:
  const JsonNode* node_ = nullptr;
};

struct Json::Member {
  std::string_view key;
  Json value;
};

/// The items of an array or the members of an object. It is its own iterator.
template <class Item>
class Json::Range {
 public:
  Range() = default;
  explicit Range(const JsonNode* container) : at_(container + 1), end_(container + container->extent) {}

  Range begin() const { return *this; }
  const JsonNode* end() const { return end_; }
  bool operator==(const JsonNode* position) const { return at_ == position; }
  void operator++() { at_ = value() + value()->extent; }
  Item operator*() const {
    if constexpr (kHasKeys) {
      return {Json(*at_).text(), Json(*value())};
    } else {
      return Json(*at_);
    }
  }

 private:
  static constexpr bool kHasKeys = std::same_as<Item, Member>;
  const JsonNode* value() const { return kHasKeys ? at_ + 1 : at_; }

  const JsonNode* at_ = nullptr;
  const JsonNode* end_ = nullptr;
};

inline Json::Range<Json> Json::items() const { return is_array() ? Range<Json>(node_) : Range<Json>(); }

inline Json::Range<Json::Member> Json::members() const { return is_object() ? Range<Member>(node_) : Range<Member>(); }

inline Json Json::operator[](std::string_view key) const {
  for (const Member member : members()) {
    if (member.key == key) return member.value;
  }
  return {};
}

/// Owns parsed JSON. It refuses invalid UTF-8, duplicate keys and nesting past kMaxJsonDepth.
class JsonDocument {
 public:
  JsonDocument() = default;
  explicit JsonDocument(std::string_view text) { parse(text); }
  JsonDocument(JsonDocument&&) = default;
  JsonDocument& operator=(JsonDocument&&) = default;

  /// Replaces the content and reuses the memory. Throws Error, and is then empty.
  void parse(std::string_view text);

  Json root() const { return nodes_.empty() ? Json() : Json(nodes_.front()); }
  Json operator[](std::string_view key) const { return root()[key]; }

 private:
  std::vector<char> bytes_;
  std::vector<JsonNode> nodes_;
};

/// One value as compact JSON text, built from C++ values. An empty one is absent, and objects and
/// arrays leave it out.
class JsonText {
 public:
  JsonText() = default;
  // NOLINTBEGIN(google-explicit-constructor): converting is what this class is for.
  JsonText(std::string_view string);
  JsonText(const std::string& string) : JsonText(std::string_view(string)) {}
  JsonText(const char* string) : JsonText(std::string_view(string)) {}
  JsonText(double number);
  JsonText(Json value);
  template <std::integral Integer>
  JsonText(Integer value) {
    if constexpr (std::same_as<Integer, bool>) {
      text_ = value ? "true" : "false";
    } else {
      text_ = std::to_string(value);
    }
  }
  template <class T>
  JsonText(const std::optional<T>& value) : JsonText(value ? JsonText(*value) : JsonText()) {}
  template <class T>
  JsonText(const std::vector<T>& values) : text_("[]") {
    for (const T& value : values) push(value);
  }
  // NOLINTEND(google-explicit-constructor)

  /// Takes text that is known to be compact JSON.
  static JsonText raw(std::string text);

  /// Appends a member to an object.
  JsonText& add(std::string_view key, const JsonText& value);
  /// Appends all the members of another object.
  JsonText& add_all(const JsonText& object);
  /// Appends an item to an array.
  JsonText& push(const JsonText& value);

  bool absent() const { return text_.empty(); }
  const std::string& str() const { return text_; }
  JsonDocument parse() const { return absent() ? JsonDocument() : JsonDocument(text_); }
  bool operator==(const JsonText&) const = default;

 private:
  void reopen();

  std::string text_;
};

JsonText json_object(std::initializer_list<std::pair<std::string_view, JsonText>> members = {});
JsonText json_array(std::initializer_list<JsonText> items = {});
/// The string, or an absent value in place of an empty one.
inline JsonText unless_empty(std::string_view string) { return string.empty() ? JsonText() : string; }

/// Appends `string` in quotes. Invalid UTF-8 becomes U+FFFD.
void append_json_string(std::string& out, std::string_view string);

/// A copy of `value` with the members of each object in order, so that equal values give equal text.
JsonText canonical_json(Json value);

/// A copy of `value` in which `replace` is offered each value, with its key if it has one, and each key
/// as a string. Where it returns an absent text, the value is kept.
JsonText rewrite_json(Json value, const std::function<JsonText(std::string_view key, Json value)>& replace);

}  // namespace toolhost
