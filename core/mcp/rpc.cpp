#include "core/mcp/rpc.hpp"

#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <toolhost/text.hpp>

namespace toolhost::mcp {
namespace {

struct IdFinder : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, IdFinder> {
  // NOLINTBEGIN(readability-identifier-naming): RapidJSON chose these names.
  bool StartObject() { return nest(1); }
  bool StartArray() { return nest(1); }
  bool EndObject(unsigned /*count*/) { return nest(-1); }
  bool EndArray(unsigned /*count*/) { return nest(-1); }
  bool Key(const char* text, unsigned size, bool /*copy*/) {
    at_id = depth == 1 && std::string_view(text, size) == "id";
    return true;
  }
  bool String(const char* text, unsigned size, bool /*copy*/) { return !at_id || take(std::string_view(text, size)); }
  bool Int(int value) { return Int64(value); }
  bool Uint(unsigned value) { return Int64(value); }
  bool Int64(int64_t value) { return !at_id || take(value); }
  bool Uint64(uint64_t value) { return !at_id || take(value); }
  // NOLINTEND(readability-identifier-naming)

  bool nest(int change) {
    depth += change;
    at_id = false;
    return true;
  }
  /// Two ids are as good as none.
  bool take(JsonText found) { return std::exchange(id, std::move(found)).absent(); }

  int depth = 0;
  bool at_id = false;
  JsonText id;
};

}  // namespace

std::string RpcError::response(const JsonText& id) const {
  const JsonText error = json_object({{"code", code}, {"message", what()}, {"data", data}});
  return json_object({{"jsonrpc", "2.0"}, {"id", id}, {"error", error}}).str();
}

RpcError message_too_large() {
  return {kInvalidRequest, "The message is larger than the limit of 16 MiB. Send less at a time.", 413};
}

std::string notification(std::string_view method, const JsonText& params) {
  return json_object({{"jsonrpc", "2.0"}, {"method", method}, {"params", params}}).str();
}

JsonText salvage_id(std::string_view text) {
  rapidjson::MemoryStream stream(text.data(), text.size());
  IdFinder finder;
  return rapidjson::Reader().Parse<rapidjson::kParseIterativeFlag>(stream, finder).IsError() ? JsonText() : finder.id;
}

JsonText id_around_params(std::string_view start, std::string_view end) {
  start = start.substr(0, kEnvelopeBytes);
  end = trim(utf8_suffix(end, kEnvelopeBytes));
  const std::string_view before = start.substr(0, start.find('{', 1));
  const size_t params_end = end.rfind('}', end.size() - 2);
  if (!trim(before).ends_with(':') || params_end == std::string_view::npos) return {};
  // A response has an id too, but that is one of ours.
  const std::string envelope = cat(before, '0', end.substr(params_end + 1));
  return envelope.contains(R"("method")") ? salvage_id(envelope) : JsonText();
}

}  // namespace toolhost::mcp
