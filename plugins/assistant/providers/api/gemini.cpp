// Google's generateContent API, in which OpenCode Zen serves the Gemini models.
#include "format.hpp"
#include "providers/history.hpp"

namespace toolhost::assistant::providers {
namespace {

using Kind = Part::Kind;

/// A step's first call must be signed. This stands in where another model made it.
constexpr std::string_view kUnsigned = "skip_thought_signature_validator";

/// An opaque part holds the signature and the id, if any, that came with the call after it.
class Contents {
 public:
  void add(const Message& message) {
    const bool is_models = message.speaker == Message::Speaker::assistant;
    if (is_models) calls_.clear();
    std::vector<JsonText> parts, responses;
    JsonDocument marks;
    for (const Part& part : message.parts) {
      if (part.kind == Kind::text) {
        parts.push_back(json_object({{"text", part.text}}));
      } else if (part.kind == Kind::opaque) {
        marks = parse_or_nothing(part.text);
      } else if (part.kind == Kind::tool_call) {
        parts.push_back(call(part, marks.root()));
        marks = JsonDocument();
      } else {
        JsonText response = calls_.at(part.id);
        response.add("response", json_object({{part.failed ? "error" : "output", part.text}}));
        responses.push_back(json_object({{"functionResponse", response}}));
      }
    }
    // Responses have a content to themselves, with as many parts as there were calls.
    if (!responses.empty()) list_.push(json_object({{"role", "user"}, {"parts", responses}}));
    if (!parts.empty()) list_.push(json_object({{"role", is_models ? "model" : "user"}, {"parts", parts}}));
  }

  const JsonText& list() const { return list_; }

 private:
  JsonText call(const Part& part, Json marks) {
    const std::string signature(marks["thoughtSignature"].string(calls_.empty() ? kUnsigned : ""));
    JsonText named = json_object({{"name", part.name}, {"id", marks["id"]}});
    calls_.emplace(part.id, named);
    named.add("args", JsonText::raw(part.text));
    return json_object({{"functionCall", named}, {"thoughtSignature", unless_empty(signature)}});
  }

  JsonText list_ = json_array();
  std::map<std::string, JsonText> calls_;  // How the latest calls are named, by our ids.
};

JsonText build_gemini_body(const Ask& ask) {
  const Step& step = ask.step;
  JsonText body = json_object();
  if (!step.system.empty()) {
    const std::vector<JsonText> parts{json_object({{"text", step.system}})};
    body.add("systemInstruction", json_object({{"parts", parts}}));
  }
  if (!step.tools.empty()) {
    JsonText functions = json_array();
    for (const Tool& tool : step.tools) {
      functions.push(json_object(
          {{"name", tool.name}, {"description", tool.description}, {"parametersJsonSchema", parameters_of(tool)}}));
    }
    const std::vector<JsonText> tools{json_object({{"functionDeclarations", functions}})};
    body.add("tools", tools);
    if (!step.may_call_tools) {
      body.add("toolConfig", json_object({{"functionCallingConfig", json_object({{"mode", "NONE"}})}}));
    }
  }
  Contents contents;
  for (const Message& message : ask.history) contents.add(message);
  body.add("contents", contents.list());
  return body;
}

class GeminiReader : public ReplyReader {
 public:
  using ReplyReader::ReplyReader;

 private:
  static constexpr int64_t kTextPlace = -1;

  void on_event(Json event) override {
    if (const Json counts = event["usageMetadata"]; counts["promptTokenCount"]) {
      usage() = {token_count(counts["promptTokenCount"]),
                 token_count(counts["candidatesTokenCount"]) + token_count(counts["thoughtsTokenCount"]),
                 token_count(counts["cachedContentTokenCount"])};
    }
    if (event["promptFeedback"]["blockReason"]) stop(Stop::refused);
    for (const Json candidate : event["candidates"].items()) {
      for (const Json part : candidate["content"]["parts"].items()) {
        if (!part["thought"].is_true()) add_text(kTextPlace, part["text"].string());
        if (part["functionCall"].is_object()) add_call(part["functionCall"], part["thoughtSignature"]);
      }
      const std::string_view reason = candidate["finishReason"].string();
      if (reason == "MALFORMED_FUNCTION_CALL" || reason == "UNEXPECTED_TOOL_CALL") {
        throw Fault(Fault::kBroken, "Its model wrote a call that cannot be read");
      }
      if (!reason.empty()) stop(reason == "STOP" ? Stop::done : reason == "MAX_TOKENS" ? Stop::length : Stop::refused);
    }
  }

  void add_call(Json given, Json signature) {
    if (signature || given["id"]) {
      part_at(next_place_++, Kind::opaque).text =
          json_object({{"thoughtSignature", signature}, {"id", given["id"]}}).str();
    }
    Part& call = part_at(next_place_++, Kind::tool_call);
    call.id = given["id"].string();
    call.name = given["name"].string();
    if (given["args"].is_object()) call.text = JsonText(given["args"]).str();
  }

  int64_t next_place_ = 0;
};

}  // namespace

const Format kGemini{"/models/{model}:streamGenerateContent?alt=sse", build_gemini_body, make_reader<GeminiReader>};

}  // namespace toolhost::assistant::providers
