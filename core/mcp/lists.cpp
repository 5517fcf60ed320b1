#include "core/mcp/lists.hpp"

#include <algorithm>

#include "core/base/crypto.hpp"
#include "core/calls/discovery.hpp"
#include "core/calls/policy.hpp"
#include "core/mcp/stateless.hpp"
#include "core/mcp/uri_template.hpp"

namespace toolhost::mcp {
namespace {

constexpr size_t kPageSize = 100;

using Describe = JsonText (*)(const Offer&, Revision);

JsonText describe(std::string_view name, const Declaration& declared, Revision revision) {
  return json_object({{"name", name},
                      {"title", has_structure(revision) ? unless_empty(declared.title) : JsonText()},
                      {"description", unless_empty(declared.description)}});
}

JsonText describe_prompt(const Offer& prompt, Revision revision) {
  const JsonDocument schema = prompt.declared.input_schema.parse();
  const auto required = from_json<std::vector<std::string>>(schema["required"]);
  JsonText arguments = json_array();
  for (const auto [name, property] : schema["properties"].members()) {
    arguments.push(json_object({{"name", name},
                                {"description", property["description"]},
                                {"required", std::ranges::find(required, name) != required.end()}}));
  }
  return describe(prompt.name, prompt.declared, revision).add("arguments", arguments);
}

JsonText describe_resource(const Offer& resource, Revision revision) {
  return describe(resource.declared.name, resource.declared, revision)
      .add(is_template(resource.name) ? "uriTemplate" : "uri", resource.name)
      .add("mimeType", unless_empty(resource.declared.mime_type));
}

/// A cursor names the entry that its page starts with, so it stays right when the list changes elsewhere.
JsonText page_of(const std::vector<const Entry*>& entries, std::string_view key, Describe describe_one,
                 const Request& request) {
  const auto cursor_of = [](const Entry* entry) { return digest(entry->offer->name).substr(0, 16); };
  auto next = entries.begin();
  if (const Json cursor = request.params["cursor"]; cursor && !cursor.is_null()) {
    next = std::ranges::find(entries, cursor.string(), cursor_of);
    if (next == entries.end())
      throw RpcError(kInvalidParams, "The cursor is unknown or out of date. List again without one.");
  }
  JsonText items = json_array();
  for (size_t count = 0; count < kPageSize && next != entries.end(); ++count, ++next) {
    items.push(describe_one(*(*next)->offer, request.terms.revision));
  }
  return json_object({{key, items}, {"nextCursor", next != entries.end() ? JsonText(cursor_of(*next)) : JsonText()}})
      .add_all(cache_hints(request));
}

}  // namespace

JsonText describe_tool(const Offer& tool, Revision revision) {
  const Declaration& declared = tool.declared;
  // call_tool does nothing itself, but a client must treat it as whatever it may lead to.
  const Effect effect = tool.name == kCallTool ? Effect::destructive : declared.effect;
  const JsonText hints =
      json_object({{"readOnlyHint", effect == Effect::read}, {"destructiveHint", effect == Effect::destructive}});
  return describe(tool.name, declared, revision)
      .add("inputSchema", declared.input_schema)
      .add("outputSchema", has_structure(revision) ? declared.output_schema : JsonText())
      .add("annotations", has_audio(revision) ? hints : JsonText());
}

JsonText list_page(const Setup& setup, const Request& request) {
  const Caller& caller = *request.caller;
  if (request.method == "tools/list") return page_of(listed_tools(setup, caller), "tools", describe_tool, request);
  if (request.method == "prompts/list")
    return page_of(visible(setup, caller, Kind::prompt), "prompts", describe_prompt, request);
  const bool templates = request.method == "resources/templates/list";
  if (!templates && request.method != "resources/list") return {};
  std::vector<const Entry*> resources = visible(setup, caller, Kind::resource);
  std::erase_if(resources, [&](const Entry* entry) { return is_template(entry->offer->name) != templates; });
  return page_of(resources, templates ? "resourceTemplates" : "resources", describe_resource, request);
}

const Entry& require_prompt(const Setup& setup, const Request& request, std::string_view name) {
  std::vector<std::string> names;
  for (const Entry* prompt : visible(setup, *request.caller, Kind::prompt)) {
    if (prompt->offer->name == name) return *prompt;
    names.push_back(prompt->offer->name);
  }
  throw RpcError(kInvalidParams, cat("Unknown prompt \"", abridge(name, 80), "\".", did_you_mean(name, names),
                                     " prompts/list has them all."));
}

FoundResource find_resource(const Setup& setup, const Caller& caller, std::string_view uri) {
  const JsonText input = json_object({{"uri", uri}});
  if (const Entry* exact = setup.registry.find(Kind::resource, uri); exact != nullptr && !is_template(uri)) {
    return {is_visible(setup.config->policy, caller, *exact) ? exact : nullptr, input};
  }
  for (const Entry* entry : visible(setup, caller, Kind::resource)) {
    JsonText variables = match_template(entry->offer->name, uri);
    if (!variables.absent()) return {entry, variables.parse()["uri"] ? variables : variables.add_all(input)};
  }
  return {};
}

RpcError resource_not_found(const Request& request, std::string_view uri) {
  return {request.stateless ? kInvalidParams : kResourceNotFound,
          "Resource not found. resources/list and resources/templates/list have them all.", 200,
          json_object({{"uri", uri}})};
}

}  // namespace toolhost::mcp
