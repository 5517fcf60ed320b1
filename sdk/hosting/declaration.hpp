#pragma once

#include <array>
#include <optional>
#include <string>
#include <toolhost/access.hpp>
#include <toolhost/schema.hpp>
#include <vector>

namespace toolhost::hosting {

enum class Kind : uint8_t { tool, service, resource, prompt, completion, instructions, watch, route, command, check };
constexpr auto enum_names(Kind /*tag*/) {
  return std::array{"tool",         "service", "resource", "prompt",  "completion",
                    "instructions", "watch",   "route",    "command", "check"};
}

/// The kind that an id such as TH_KIND_TOOL stands for. Throws Error for an unknown one.
Kind kind_of(std::string_view id);

/// Letters, digits, '_' and '-', at most 64: what every client takes as a name.
bool is_portable_name(std::string_view name);

/// What a plugin says about one of its offers.
struct Declaration {
  /// Throws Error, naming the offer and what is wrong with it.
  static Declaration parse(std::string_view kind_id, Json json);
  static Fields<Declaration> fields();

  Kind kind = Kind::tool;
  std::string name, title, description, uri, mime_type, approval_page;
  JsonText input_schema, output_schema;
  Effect effect = Effect::destructive;
  Role role = Role::admin;
  std::string only_for;                          // A pattern for the ids of the only callers who get it.
  std::vector<std::string> unaudited_arguments;  // Masked in the audit log, but shown to an approver.
  int rank = 0;
  size_t max_result_characters = 30'000;  // 0: no limit.
  bool non_blocking = false;
  bool recommended = false;
  bool own_work = false;
  bool is_public = false;

  Schema input;
};

}  // namespace toolhost::hosting
