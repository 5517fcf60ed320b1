// OpenAI's Responses API. Nothing is stored there, so reasoning travels with the chat, encrypted.
#include <toolhost/strings.hpp>

#include "format.hpp"
#include "providers/history.hpp"

namespace toolhost::assistant::providers {
namespace {

using Kind = Part::Kind;

JsonText input_of(std::span<const Message> history) {
  JsonText input = json_array();
  for (const Message& message : history) {
    JsonText phase;
    for (const Part& part : message.parts) {
      if (part.kind == Kind::text) {
        input.push(json_object(
            {{"role", name_of(message.speaker)}, {"content", part.text}, {"phase", std::exchange(phase, {})}}));
      } else if (part.kind == Kind::tool_call) {
        input.push(json_object(
            {{"type", "function_call"}, {"call_id", part.id}, {"name", part.name}, {"arguments", part.text}}));
      } else if (part.kind == Kind::tool_result) {
        input.push(
            json_object({{"type", "function_call_output"}, {"call_id", part.id}, {"output", result_text(part)}}));
      } else if (const JsonDocument kept = parse_or_nothing(part.text); kept["phase"]) {
        phase = kept["phase"];
      } else {
        input.push(kept.root());
      }
    }
  }
  return input;
}

/// The others refuse a request for their reasoning.
bool reasons(std::string_view model) {
  return !model.starts_with("gpt-3") && !model.starts_with("gpt-4") && !contains(model, "chat");
}

JsonText build_responses_body(const Ask& ask) {
  const Step& step = ask.step;
  JsonText body = json_object({{"model", ask.model},
                               {"stream", true},
                               {"store", false},
                               {"prompt_cache_key", unless_empty(step.chat_id)},
                               {"instructions", unless_empty(step.system)}});
  if (ask.keeps_thinking && reasons(ask.model)) body.add("include", json_array({"reasoning.encrypted_content"}));
  if (!step.tools.empty()) {
    JsonText tools = json_array();
    for (const Tool& tool : step.tools) {
      // Strict, the default, would make every argument a required one.
      tools.push(json_object({{"type", "function"},
                              {"name", tool.name},
                              {"description", tool.description},
                              {"parameters", parameters_of(tool)},
                              {"strict", false}}));
    }
    body.add("tools", tools);
    if (!step.may_call_tools) body.add("tool_choice", "none");
  }
  body.add("input", input_of(ask.history));
  return body;
}

class ResponsesReader : public ReplyReader {
 public:
  using ReplyReader::ReplyReader;

 private:
  void on_event(Json event) override {
    const std::string_view type = event["type"].string();
    // An item has two places: the first for what is opaque, the second for its words or its call.
    const int64_t place = 2 * token_count(event["output_index"]);
    if (type == "response.output_text.delta" || type == "response.refusal.delta") {
      is_refused_ |= type == "response.refusal.delta";
      add_text(place + 1, event["delta"].string());
    } else if (type == "response.output_item.done") {
      keep_item(place, event["item"]);
    } else if (type == "response.completed" || type == "response.incomplete") {
      close(event["response"], type == "response.completed");
    } else if (type == "response.failed") {
      throw fault_in_stream(event["response"]["error"]);
    } else if (type == "error") {
      throw fault_in_stream(event);
    }
  }

  void keep_item(int64_t place, Json item) {
    const std::string_view type = item["type"].string();
    if (type == "function_call") {
      Part& call = part_at(place + 1, Kind::tool_call);
      call.id = item["call_id"].string();
      call.name = item["name"].string();
      call.text = item["arguments"].string();
    } else if (type == "reasoning" && item["encrypted_content"].is_string()) {
      const JsonText kept = json_object({{"type", type},
                                         {"id", item["id"]},
                                         {"summary", item["summary"]},
                                         {"encrypted_content", item["encrypted_content"]}});
      part_at(place, Kind::opaque).text = kept.str();
    } else if (type == "message" && item["phase"].is_string()) {
      part_at(place, Kind::opaque).text = json_object({{"phase", item["phase"]}}).str();
    }
  }

  void close(Json response, bool is_complete) {
    const Json counts = response["usage"];
    usage() = {token_count(counts["input_tokens"]), token_count(counts["output_tokens"]),
               token_count(counts["input_tokens_details"]["cached_tokens"])};
    is_refused_ |= response["incomplete_details"]["reason"].string() == "content_filter";
    stop(is_refused_ ? Stop::refused : is_complete ? Stop::done : Stop::length);
    end();
  }

  bool is_refused_ = false;
};

}  // namespace

const Format kOpenAiResponses{"/responses", build_responses_body, make_reader<ResponsesReader>};

}  // namespace toolhost::assistant::providers
