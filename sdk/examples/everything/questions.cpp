// Questions to the user, to the model and for the client's folders. A handler simply waits for the
// answer: the host sends a request, or has the client retry, as the client's revision requires.
#include <string>
#include <toolhost/ask.hpp>

#include "everything.hpp"

namespace everything {
namespace {

using toolhost::arg;
using toolhost::ask_user;
using toolhost::Call;
using toolhost::cat;
using toolhost::Fields;

constexpr std::string_view kCapitalQuestion = "What is the capital of France?";

struct Question {
  std::string prompt;
};

struct Name {
  std::string name;
  static Fields<Name> fields() { return {arg(&Name::name, "name", "Your name")}; }
};

struct Color {
  std::string color;
  static Fields<Color> fields() { return {arg(&Color::color, "color", "The color that you like best")}; }
};

struct Consent {
  bool ok = false;
  static Fields<Consent> fields() { return {arg(&Consent::ok, "ok", "Go on")}; }
};

std::string greet(Call& call) {
  const auto user = ask_user<Name>(call, "user_name", "What is your name?");
  return user ? cat("Hello, ", user->name, '!') : "The user declined.";
}

std::string ask_capital(Call& call) {
  return "The model answered: " + toolhost::ask_model(call, "capital_question", kCapitalQuestion);
}

std::string list_roots(Call& call) {
  return "The client has open: " + toolhost::join(toolhost::ask_roots(call, "client_roots"), ", ");
}

const char* confirm(Call& call) {
  const auto consent = ask_user<Consent>(call, "confirm", "Go on?");
  return consent && consent->ok ? "state-ok" : "The user declined.";
}

std::string ask_in_turn(Call& call) {
  const auto user = ask_user<Name>(call, "step1", "What is your name?");
  if (!user) return "The user declined.";
  const auto favorite = ask_user<Color>(call, "step2", cat("Which color do you like best, ", user->name, '?'));
  return favorite ? cat(user->name, " likes ", favorite->color, '.') : "The user declined.";
}

std::string ask_at_once(const Call& call, const toolhost::ClientAbilities& kinds) {
  toolhost::JsonText questions = toolhost::json_object();
  if (kinds.elicitation)
    questions.add("user_name", toolhost::form_question("What is your name?", Name::fields().schema()));
  if (kinds.sampling) questions.add("capital_question", toolhost::model_question(kCapitalQuestion, 100));
  if (kinds.roots) questions.add("client_roots", toolhost::roots_question());
  if (questions == toolhost::json_object()) return "This client answers no questions.";
  return cat("The client answered ", toolhost::ask_all(call, questions).root().text());
}

}  // namespace

void add_question_tools(toolhost::Plugin& plugin) {
  plugin
      .tool("test_sampling", "Puts a question to the client's model.", arg(&Question::prompt, "prompt", "The question"))
      .read_only()
      .run([](const Question& in, Call& call) {
        return "The model answered: " + toolhost::ask_model(call, "answer", in.prompt);
      });

  const auto add = [&](std::string_view name, std::string_view description, auto handler) {
    plugin.tool(name, description).read_only().run(handler);
  };
  add("test_streaming_elicitation", "Greets the user by name.", greet);
  add("test_missing_capability", "Fails unless the client lends its model.", ask_capital);
  add("test_input_required_result_elicitation", "Greets the user by name.", greet);
  add("test_input_required_result_sampling", "Asks the client's model for a capital.", ask_capital);
  add("test_input_required_result_list_roots", "Lists the client's folders.", list_roots);
  add("test_input_required_result_request_state", "Asks the user whether to go on.", confirm);
  add("test_input_required_result_tampered_state", "Asks the user whether to go on.", confirm);
  add("test_input_required_result_multi_round", "Asks two questions, one after the other.", ask_in_turn);
  add("test_input_required_result_multiple_inputs", "Asks three questions at once.",
      [](Call& call) { return ask_at_once(call, {.elicitation = true, .sampling = true, .roots = true}); });
  add("test_input_required_result_capabilities", "Asks only what the client can answer.",
      [](Call& call) { return ask_at_once(call, toolhost::client_abilities(call)); });
}

}  // namespace everything
