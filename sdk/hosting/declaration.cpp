#include "hosting/declaration.hpp"

#include <toolhost/ext/draft/commands.h>
#include <toolhost/ext/draft/routes.h>
#include <toolhost/ext/instructions.h>
#include <toolhost/ext/prompts.h>
#include <toolhost/ext/resources.h>
#include <toolhost/ext/services.h>
#include <toolhost/ext/store.h>

#include <algorithm>
#include <cctype>

namespace toolhost::hosting {
namespace {

constexpr std::array<std::string_view, 10> kKindIds{
    TH_KIND_TOOL,         TH_KIND_SERVICE,     TH_KIND_RESOURCE, TH_KIND_PROMPT,  TH_KIND_COMPLETION,
    TH_KIND_INSTRUCTIONS, TH_KIND_STORE_WATCH, TH_KIND_ROUTE,    TH_KIND_COMMAND, TH_KIND_CHECK};

Role usual_role(Effect effect) {
  if (effect == Effect::read) return Role::viewer;
  return effect == Effect::mutate ? Role::operator_ : Role::admin;
}

void require_object_schema(const JsonText& schema, std::string_view key) {
  if (schema.absent() || schema.parse()["type"].string() == "object") return;
  throw Error(cat(key, R"( must have "type": "object".)"));
}

Declaration read(Kind kind, Json json) {
  static const Schema shape(Codec<Declaration>::schema().parse().root());
  auto declared = shape.accepts(json) ? from_json<Declaration>(json)
                                      : from_json<Declaration>(shape.repair(json, Leniency::spelling).parse().root());
  declared.kind = kind;
  if (kind != Kind::tool) declared.effect = Effect::read;
  if (!json["role"]) declared.role = usual_role(declared.effect);
  if (declared.input_schema.absent()) declared.input_schema = schema_of_type("object").add("properties", json_object());

  if ((kind == Kind::tool || kind == Kind::command) && !is_portable_name(declared.name)) {
    throw Error("A name has 1 to 64 letters, digits, '_' and '-'.");
  }
  if (kind == Kind::tool && declared.description.empty()) throw Error("It needs a description.");
  if (kind == Kind::resource && declared.uri.empty()) throw Error("It needs a uri.");
  if (kind == Kind::route && !declared.name.starts_with('/')) throw Error("Its name is a path, which starts with '/'.");
  require_object_schema(declared.input_schema, "input_schema");
  require_object_schema(declared.output_schema, "output_schema");
  declared.input = Schema(declared.input_schema.parse().root());
  return declared;
}

}  // namespace

Kind kind_of(std::string_view id) {
  const auto* found = std::ranges::find(kKindIds, id);
  if (found == kKindIds.end())
    throw Error(cat("This toolhost takes no offers of kind \"", id, "\". Upgrade toolhost."));
  return static_cast<Kind>(found - kKindIds.begin());
}

bool is_portable_name(std::string_view name) {
  return !name.empty() && name.size() <= 64 && std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
  });
}

Fields<Declaration> Declaration::fields() {
  using Self = Declaration;
  return {arg(&Self::name, "name", "").not_empty(),
          arg(&Self::title, "title", "").optional(),
          arg(&Self::description, "description", "").optional(),
          arg(&Self::uri, "uri", "").optional(),
          arg(&Self::mime_type, "mime_type", "").optional(),
          arg(&Self::input_schema, "input_schema", "").optional(),
          arg(&Self::output_schema, "output_schema", "").optional(),
          arg(&Self::effect, "effect", "").optional(),
          arg(&Self::role, "role", "").optional(),
          arg(&Self::only_for, "only_for", "").optional(),
          arg(&Self::unaudited_arguments, "unaudited_arguments", "").optional(),
          arg(&Self::rank, "rank", "").optional(),
          arg(&Self::max_result_characters, "max_result_characters", "").optional(),
          arg(&Self::non_blocking, "non_blocking", "").optional(),
          arg(&Self::recommended, "recommended", "").optional(),
          arg(&Self::own_work, "own_work", "").optional(),
          arg(&Self::is_public, "public", "").optional(),
          arg(&Self::approval_page, "approval_page", "").optional()};
}

Declaration Declaration::parse(std::string_view kind_id, Json json) {
  const Kind kind = kind_of(kind_id);
  try {
    return read(kind, json);
  } catch (const Error& error) {
    throw Error(cat("The ", name_of(kind), " \"", abridge(json["name"].string(), 80), "\" is refused. ", error.what()));
  }
}

}  // namespace toolhost::hosting
