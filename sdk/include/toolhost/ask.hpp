// Questions to the client during a call: to the user, to the model, and for the client's folders.
// They work alike in every protocol revision, and throw Error if the client cannot answer them.
#pragma once

#include <optional>
#include <string>
#include <toolhost/call.hpp>
#include <toolhost/schema.hpp>
#include <vector>

namespace toolhost {

struct ClientAbilities {
  bool elicitation = false;
  bool sampling = false;
  bool roots = false;

  static Fields<ClientAbilities> fields();
};
ClientAbilities client_abilities(const Call& call);

JsonText form_question(std::string_view message, const JsonText& schema);
JsonText model_question(std::string_view prompt, int max_tokens);
JsonText roots_question();

/// Asks several questions at once: {key: question} gives {key: the client's MCP result}.
JsonDocument ask_all(const Call& call, const JsonText& questions);

/// The checked content of the filled form, or an absent value if the user declined.
JsonText ask_form(const Call& call, std::string_view key, std::string_view message, const JsonText& schema);

/// Has the user fill in a flat struct. Empty if they decline. `key` names the question within the call.
template <Described Form>
std::optional<Form> ask_user(const Call& call, std::string_view key, std::string_view message) {
  return from_json<std::optional<Form>>(ask_form(call, key, message, Codec<Form>::schema()).parse().root());
}

/// The text that the client's model answers with.
std::string ask_model(const Call& call, std::string_view key, std::string_view prompt, int max_tokens = 1000);

/// The URIs of the folders that the client has open.
std::vector<std::string> ask_roots(const Call& call, std::string_view key);

}  // namespace toolhost
