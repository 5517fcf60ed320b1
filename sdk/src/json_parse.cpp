#ifdef __SSE2__
#define RAPIDJSON_SSE2
#endif
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <toolhost/json.hpp>
#include <toolhost/numbers.hpp>
#include <toolhost/text.hpp>

#include "scan.hpp"

namespace toolhost {
namespace {

constexpr size_t kMaxJsonBytes = size_t{1} << 28U;  // Keeps sizes and extents within a JsonNode.
constexpr size_t kUsualNodes = 48;
constexpr size_t kPadding = 32;  // RapidJSON reads whole vectors, past the final NUL.

/// RapidJSON takes a NUL for the end, and its vector code lets 0x1A to 0x1F through.
constexpr auto kIsAllowed = [](auto byte) { return (byte != 0) & ((byte < 0x1A) | (byte >= 0x20)); };

void check_bytes(std::string_view text) {
  // One branchless pass clears the usual case, which is printable ASCII.
  signed char least = ' ';
  for (const char byte : text) least = std::min(least, static_cast<signed char>(byte));
  if (least == ' ') return;
  if (skip_while(text, 0, kIsAllowed) < text.size()) throw Error("it holds a raw control character.");
  if (least < 0 && !is_utf8(text)) throw Error("it is not valid UTF-8.");
}

std::optional<std::string_view> repeated_key(Json object, size_t count) {
  constexpr size_t kFew = 8;
  if (count <= kFew) {
    for (auto member = object.members(); member != member.end(); ++member) {
      auto later = member;
      for (++later; later != later.end(); ++later) {
        if ((*later).key == (*member).key) return (*member).key;
      }
    }
    return std::nullopt;
  }
  std::vector<std::string_view> keys;
  for (const auto member : object.members()) keys.push_back(member.key);
  std::ranges::sort(keys);
  const auto repeated = std::ranges::adjacent_find(keys);
  return repeated == keys.end() ? std::nullopt : std::optional(*repeated);
}

/// Turns RapidJSON's events into nodes. Strings point into the copy that it decodes in place, and
/// containers into the untouched `source`.
class NodeBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, NodeBuilder> {
 public:
  NodeBuilder(std::vector<JsonNode>& nodes, std::string_view source, rapidjson::InsituStringStream& stream)
      : nodes_(nodes), source_(source), stream_(stream) {}

  // NOLINTBEGIN(readability-identifier-naming): RapidJSON chose these names.
  bool Null() { return add(JsonType::null, "null"); }
  bool Bool(bool value) { return add(JsonType::boolean, value ? "true" : "false"); }
  bool RawNumber(const char* text, unsigned size, bool /*copy*/) { return add(JsonType::number, {text, size}); }
  bool String(const char* text, unsigned size, bool /*copy*/) { return add(JsonType::string, {text, size}); }
  bool StartObject() { return open(JsonType::object); }
  bool StartArray() { return open(JsonType::array); }
  bool EndArray(unsigned /*count*/) { return close() != nullptr; }
  bool EndObject(unsigned count) {
    const JsonNode* object = close();
    const auto key = count > 1 ? repeated_key(Json(*object), count) : std::nullopt;
    if (key) throw Error(cat("the key \"", abridge(*key, 60), "\" appears twice in one object."));
    return true;
  }
  // NOLINTEND(readability-identifier-naming)

 private:
  bool add(JsonType type, std::string_view text) {
    nodes_.push_back(JsonNode{text.data(), static_cast<uint32_t>(text.size()), 1, type});
    return true;
  }

  bool open(JsonType type) {
    if (depth_ == kMaxJsonDepth) throw Error(cat("it nests deeper than ", kMaxJsonDepth, " levels."));
    open_[depth_++] = static_cast<uint32_t>(nodes_.size());
    return add(type, {position() - 1, 1});
  }

  const JsonNode* close() {
    const uint32_t index = open_[--depth_];
    JsonNode& node = nodes_[index];
    node.size = static_cast<uint32_t>(position() - node.data);
    node.extent = (nodes_.size() - index) & (kMaxJsonBytes - 1);
    return &node;
  }

  const char* position() const { return source_.data() + stream_.Tell(); }

  std::vector<JsonNode>& nodes_;
  std::string_view source_;
  rapidjson::InsituStringStream& stream_;
  std::array<uint32_t, kMaxJsonDepth> open_;
  size_t depth_ = 0;
};

/// RapidJSON decodes a lone \udc00 into bytes that are not UTF-8.
void check_escapes(std::string_view source, const std::vector<JsonNode>& nodes) {
  if (!source.contains('\\')) return;
  unsigned char found = 0;  // Branchless, so that the compiler checks a vector at a time.
  for (size_t i = 1; i < source.size(); ++i) {
    found |= static_cast<unsigned char>(static_cast<int>(source[i - 1] == '\\') & static_cast<int>(source[i] == 'u'));
  }
  if (found == 0) return;
  for (const JsonNode& node : nodes) {
    if (node.type == JsonType::string && !is_utf8(Json(node).text())) {
      throw Error("a string holds half of a surrogate pair, which is not valid UTF-8.");
    }
  }
}

}  // namespace

void JsonDocument::parse(std::string_view text) try {
  nodes_.clear();
  if (text.size() > kMaxJsonBytes) throw Error("it is larger than 256 MiB.");
  if (text.empty()) throw Error("it is empty.");
  check_bytes(text);

  nodes_.reserve(kUsualNodes);
  const size_t needed = 2 * text.size() + kPadding;
  if (bytes_.size() < needed) bytes_.resize(needed);
  char* source = bytes_.data();
  char* decoded = source + text.size();
  std::memcpy(source, text.data(), text.size());
  std::memcpy(decoded, text.data(), text.size());
  decoded[text.size()] = '\0';

  rapidjson::InsituStringStream stream(decoded);
  NodeBuilder builder(nodes_, {source, text.size()}, stream);
  const rapidjson::ParseResult result =
      rapidjson::Reader().Parse<rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag>(stream, builder);
  if (result.IsError()) {
    throw Error(cat("at byte ", result.Offset(), ": ", rapidjson::GetParseError_En(result.Code())));
  }
  check_escapes(text, nodes_);
} catch (const Error& error) {
  nodes_.clear();
  throw Error(cat("Invalid JSON: ", error.what()));
}

std::optional<double> Json::number() const {
  return type() == JsonType::number ? parse_number<double>(text()) : std::nullopt;
}

std::optional<int64_t> Json::integer() const {
  if (type() != JsonType::number) return std::nullopt;
  if (const auto exact = parse_number<int64_t>(text())) return exact;
  // 5.0 and 5e2 are integers too, as far as a double holds them exactly.
  constexpr double kExactLimit = 0x1p53;
  const auto value = number();
  if (!value || std::trunc(*value) != *value || std::abs(*value) > kExactLimit) return std::nullopt;
  return static_cast<int64_t>(*value);
}

size_t Json::size() const {
  size_t count = 0;
  for ([[maybe_unused]] const Json item : items()) ++count;
  for ([[maybe_unused]] const Member member : members()) ++count;
  return count;
}

}  // namespace toolhost
