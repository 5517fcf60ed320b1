// Anthropic's Messages API.
#include "format.hpp"
#include "providers/history.hpp"

namespace toolhost::assistant::providers {
namespace {

using Kind = Part::Kind;

constexpr int kMaxOutputTokens = 32000;

/// The prompt is cached up to a block with this mark. A request may have four.
JsonText cache_mark() { return json_object({{"type", "ephemeral"}}); }

JsonText block_of(const Part& part) {
  switch (part.kind) {
    case Kind::text:
      return json_object({{"type", "text"}, {"text", part.text}});
    case Kind::tool_call:
      return json_object({{"type", "tool_use"},
                          {"id", plain_name(part.id)},
                          {"name", part.name},
                          {"input", JsonText::raw(part.text)}});
    case Kind::tool_result:
      return json_object({{"type", "tool_result"},
                          {"tool_use_id", plain_name(part.id)},
                          {"content", part.text},
                          {"is_error", part.failed}});
    default:
      return JsonText::raw(part.text);
  }
}

JsonText messages_of(std::span<const Message> history) {
  JsonText messages = json_array();
  for (const Message& message : history) {
    // The last mark writes the cache, and the one before it stands where the previous step wrote it.
    const bool is_marked = message.speaker == Message::Speaker::user && &history.back() - &message <= 2;
    JsonText content = json_array();
    for (const Part& part : message.parts) {
      JsonText block = block_of(part);
      if (is_marked && &part == &message.parts.back()) block.add("cache_control", cache_mark());
      content.push(block);
    }
    messages.push(json_object({{"role", name_of(message.speaker)}, {"content", content}}));
  }
  return messages;
}

JsonText build_anthropic_body(const Ask& ask) {
  const Step& step = ask.step;
  JsonText body = json_object({{"model", ask.model}, {"max_tokens", kMaxOutputTokens}, {"stream", true}});
  if (!step.tools.empty()) {
    JsonText tools = json_array();
    for (const Tool& tool : step.tools) {
      tools.push(json_object({{"name", tool.name},
                              {"description", tool.description},
                              {"input_schema", parameters_of(tool)},
                              {"cache_control", &tool == &step.tools.back() ? cache_mark() : JsonText()}}));
    }
    body.add("tools", tools);
    if (!step.may_call_tools) body.add("tool_choice", json_object({{"type", "none"}}));
  }
  if (!trim(step.system).empty()) {
    body.add("system",
             json_array({json_object({{"type", "text"}, {"text", step.system}, {"cache_control", cache_mark()}})}));
  }
  body.add("messages", messages_of(ask.history));
  return body;
}

class AnthropicReader : public ReplyReader {
 public:
  using ReplyReader::ReplyReader;

 private:
  struct Thought {
    Part* part = nullptr;
    std::string text{}, signature{};
  };

  void on_event(Json event) override {
    const std::string_view type = event["type"].string();
    const int64_t index = event["index"].integer().value_or(0);
    if (type == "content_block_delta") {
      grow_block(index, event["delta"]);
    } else if (type == "content_block_start") {
      start_block(index, event["content_block"]);
    } else if (type == "message_start") {
      count(event["message"]["usage"]);
    } else if (type == "message_delta") {
      count(event["usage"]);
      reason_ = event["delta"]["stop_reason"].string(reason_);
    } else if (type == "message_stop") {
      const bool is_full = reason_ == "max_tokens" || reason_ == "model_context_window_exceeded";
      const bool is_refused = reason_ == "refusal" || reason_ == "schema_enforcement_failed";
      stop(is_full ? Stop::length : is_refused ? Stop::refused : Stop::done);
      end();
    }
  }

  void start_block(int64_t index, Json block) {
    const std::string_view type = block["type"].string();
    if (type == "text") {
      add_text(index, block["text"].string());
    } else if (type == "tool_use") {
      Part& call = part_at(index, Kind::tool_call);
      call.id = block["id"].string();
      call.name = block["name"].string();
      calls_[index] = &call;
    } else if (type == "thinking") {
      thoughts_[index] = {&part_at(index, Kind::opaque), std::string(block["thinking"].string()),
                          std::string(block["signature"].string())};
    } else if (type == "redacted_thinking") {
      part_at(index, Kind::opaque).text = JsonText(block).str();
    }
  }

  void grow_block(int64_t index, Json delta) {
    if (delta["type"].string() == "text_delta") {
      add_text(index, delta["text"].string());
    } else if (const auto call = calls_.find(index); call != calls_.end()) {
      call->second->text += delta["partial_json"].string();
    } else if (const auto thought = thoughts_.find(index); thought != thoughts_.end()) {
      thought->second.text += delta["thinking"].string();
      if (delta["signature"]) thought->second.signature = delta["signature"].string();
    }
  }

  /// Each count is the total so far, and one that has not changed may be left out.
  void count(Json counts) {
    const auto update = [&](int64_t& total, std::string_view name) {
      if (counts[name].integer()) total = token_count(counts[name]);
    };
    update(fresh_, "input_tokens");
    update(written_, "cache_creation_input_tokens");
    update(usage().cached, "cache_read_input_tokens");
    update(usage().output, "output_tokens");
    usage().input = fresh_ + written_ + usage().cached;
  }

  void seal() override {
    for (const auto& [index, thought] : thoughts_) {
      thought.part->text =
          json_object({{"type", "thinking"}, {"thinking", thought.text}, {"signature", thought.signature}}).str();
    }
  }

  std::map<int64_t, Part*> calls_;
  std::map<int64_t, Thought> thoughts_;
  std::string reason_;
  int64_t fresh_ = 0, written_ = 0;
};

}  // namespace

const Format kAnthropicMessages{"/messages", build_anthropic_body, make_reader<AnthropicReader>};

}  // namespace toolhost::assistant::providers
