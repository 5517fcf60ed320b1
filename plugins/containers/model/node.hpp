#pragma once

#include <functional>

#include "common.hpp"

namespace toolhost::containers {

/// A JSON value that can be edited. Json only reads, and JsonText only appends.
class Node {
 public:
  struct Member;

  Node();
  Node(JsonType type, std::string text = {});                          // NOLINT(google-explicit-constructor)
  Node(std::string_view string);                                       // NOLINT(google-explicit-constructor)
  Node(const std::string& string) : Node(std::string_view(string)) {}  // NOLINT(google-explicit-constructor)
  Node(const char* string) : Node(std::string_view(string)) {}         // NOLINT(google-explicit-constructor)
  explicit Node(Json value);
  explicit Node(const JsonText& value) : Node(value.parse().root()) {}
  Node(const Node& other);
  Node(Node&& other) noexcept;
  Node& operator=(Node other) noexcept;
  ~Node();

  JsonType type() const { return type_; }
  /// False for null too.
  explicit operator bool() const { return type_ > JsonType::null; }
  /// A string's own text, or a number or boolean as JSON spells it.
  const std::string& text() const { return text_; }

  /// An absent value if there is no such member.
  const Node& at(std::string_view key) const;
  /// Makes this an object, and adds the member if it is missing. One that stays absent is never written.
  Node& operator[](std::string_view key);
  /// Removes the member, and returns it.
  Node take(std::string_view key);
  /// Makes this an array, and appends to it.
  void push(Node item);

  /// An object's members, or an array's items with empty keys.
  std::vector<Member>& members() { return members_; }
  const std::vector<Member>& members() const { return members_; }

  /// Replaces each string in it, but no key.
  void change_strings(const std::function<std::string(const std::string&)>& change);
  JsonText json() const;

 private:
  JsonType type_ = JsonType::absent;
  std::string text_;
  std::vector<Member> members_;
};

struct Node::Member {
  std::string key;
  Node value;
};

/// One YAML document, with its aliases and merge keys worked in. Throws Error, with `name` and the line.
Node parse_yaml(const std::string& text, std::string_view name);

}  // namespace toolhost::containers
