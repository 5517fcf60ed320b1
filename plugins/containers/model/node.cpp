#include "model/node.hpp"

#include <algorithm>

namespace toolhost::containers {

Node::Node() = default;
Node::Node(JsonType type, std::string text) : type_(type), text_(std::move(text)) {}
Node::Node(std::string_view string) : type_(JsonType::string), text_(string) {}
Node::Node(const Node& other) = default;
Node::Node(Node&& other) noexcept = default;
Node::~Node() = default;

Node::Node(Json value) : type_(value.type()) {
  if (!value.is_array() && !value.is_object()) text_ = value.text();
  for (const Json item : value.items()) members_.push_back({"", Node(item)});
  for (const auto [key, member] : value.members()) members_.push_back({std::string(key), Node(member)});
}

Node& Node::operator=(Node other) noexcept {
  type_ = other.type_;
  text_.swap(other.text_);
  members_.swap(other.members_);
  return *this;
}

const Node& Node::at(std::string_view key) const {
  static const Node absent;
  const auto found = std::ranges::find(members_, key, &Member::key);
  return found != members_.end() ? found->value : absent;
}

Node& Node::operator[](std::string_view key) {
  if (type_ != JsonType::object) *this = Node(JsonType::object);
  const auto found = std::ranges::find(members_, key, &Member::key);
  return found != members_.end() ? found->value : members_.emplace_back(Member{std::string(key), {}}).value;
}

Node Node::take(std::string_view key) {
  const auto found = std::ranges::find(members_, key, &Member::key);
  if (found == members_.end()) return {};
  Node taken = std::move(found->value);
  members_.erase(found);
  return taken;
}

void Node::push(Node item) {
  if (type_ != JsonType::array) *this = Node(JsonType::array);
  members_.push_back({"", std::move(item)});
}

void Node::change_strings(const std::function<std::string(const std::string&)>& change) {
  if (type_ == JsonType::string) text_ = change(text_);
  for (Member& member : members_) member.value.change_strings(change);
}

JsonText Node::json() const {
  if (type_ == JsonType::string) return text_;
  if (type_ == JsonType::null) return JsonText::raw("null");
  if (type_ != JsonType::array && type_ != JsonType::object) return JsonText::raw(text_);
  JsonText whole = type_ == JsonType::array ? json_array() : json_object();
  for (const auto& [key, value] : members_) {
    type_ == JsonType::array ? whole.push(value.json()) : whole.add(key, value.json());
  }
  return whole;
}

}  // namespace toolhost::containers
