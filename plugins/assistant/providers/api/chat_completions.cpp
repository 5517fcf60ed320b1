// OpenAI's Chat Completions API, as other servers speak it.
#include "format.hpp"
#include "providers/history.hpp"

namespace toolhost::assistant::providers {
namespace {

using Kind = Part::Kind;

void push_message(JsonText& messages, const Message& message) {
  std::vector<std::string> texts;
  std::vector<JsonText> calls;
  JsonText reasoning;
  for (const Part& part : message.parts) {
    if (part.kind == Kind::text) {
      texts.push_back(part.text);
    } else if (part.kind == Kind::tool_call) {
      const JsonText function = json_object({{"name", part.name}, {"arguments", part.text}});
      calls.push_back(json_object({{"id", part.id}, {"type", "function"}, {"function", function}}));
    } else if (part.kind == Kind::tool_result) {
      messages.push(json_object({{"role", "tool"}, {"tool_call_id", part.id}, {"content", result_text(part)}}));
    } else {
      reasoning = parse_or_nothing(part.text)["reasoning_content"];
    }
  }
  if (texts.empty() && calls.empty()) return;
  JsonText written = json_object({{"role", name_of(message.speaker)}, {"content", join(texts, "\n\n")}});
  // Models that think between their calls want that back.
  if (!calls.empty()) written.add("tool_calls", calls).add("reasoning_content", reasoning);
  messages.push(written);
}

JsonText build_chat_completions_body(const Ask& ask) {
  const Step& step = ask.step;
  JsonText body =
      json_object({{"model", ask.model}, {"stream", true}, {"stream_options", json_object({{"include_usage", true}})}});
  if (!step.tools.empty()) {
    JsonText tools = json_array();
    for (const Tool& tool : step.tools) {
      const JsonText function =
          json_object({{"name", tool.name}, {"description", tool.description}, {"parameters", parameters_of(tool)}});
      tools.push(json_object({{"type", "function"}, {"function", function}}));
    }
    body.add("tools", tools);
    if (!step.may_call_tools) body.add("tool_choice", "none");
  }
  JsonText messages = json_array();
  if (!step.system.empty()) messages.push(json_object({{"role", "system"}, {"content", step.system}}));
  for (const Message& message : ask.history) push_message(messages, message);
  body.add("messages", messages);
  return body;
}

class ChatCompletionsReader : public ReplyReader {
 public:
  using ReplyReader::ReplyReader;

 private:
  static constexpr int64_t kReasoningPlace = -2, kTextPlace = -1;

  void on_event(Json event) override {
    if (const Json counts = event["usage"]; counts.is_object()) {
      usage() = {token_count(counts["prompt_tokens"]), token_count(counts["completion_tokens"]),
                 token_count(counts["prompt_tokens_details"]["cached_tokens"])};
    }
    for (const Json choice : event["choices"].items()) {
      const Json delta = choice["delta"];
      reasoning_ += delta["reasoning_content"].string();
      add_text(kTextPlace, delta["content"].string());
      add_text(kTextPlace, delta["refusal"].string());
      for (const Json piece : delta["tool_calls"].items()) grow_call(piece);
      if (const std::string_view reason = choice["finish_reason"].string(); !reason.empty()) {
        if (reason == "error") throw Fault(Fault::kBroken, "Its answer ended in an error");
        stop(reason == "length" ? Stop::length : reason == "content_filter" ? Stop::refused : Stop::done);
      }
    }
  }

  /// Ollama gives every call the index 0, or none. So another id starts a new call, as does a name without an id.
  void grow_call(Json piece) {
    const std::string_view id = piece["id"].string();
    const std::string_view name = piece["function"]["name"].string();
    const Json arguments = piece["function"]["arguments"];
    Part*& call = calls_[piece["index"].integer().value_or(0)];
    const bool is_new = call == nullptr || (id.empty() ? !name.empty() && !call->name.empty() && is_whole(arguments)
                                                       : id != call->id && !name.empty());
    if (is_new) {
      call = &part_at(next_place_++, Kind::tool_call);
      call->id = id;
    }
    if (!name.empty()) call->name = name;
    if (!arguments.is_null()) call->text += arguments.text();  // Some servers send an object in place of its text.
  }

  static bool is_whole(Json arguments) { return parse_or_nothing(arguments.text()).root().is_object(); }

  void seal() override {
    if (reasoning_.empty() || calls_.empty()) return;
    part_at(kReasoningPlace, Kind::opaque).text = json_object({{"reasoning_content", reasoning_}}).str();
  }

  std::map<int64_t, Part*> calls_;  // The latest for each index.
  int64_t next_place_ = 0;
  std::string reasoning_;
};

}  // namespace

const Format kChatCompletions{"/chat/completions", build_chat_completions_body, make_reader<ChatCompletionsReader>};

}  // namespace toolhost::assistant::providers
