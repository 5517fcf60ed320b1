// Forms for the user to fill in. A struct's fields make the form, as they make a tool's schema.
#include <optional>
#include <string>
#include <toolhost/ask.hpp>
#include <vector>

#include "everything.hpp"

namespace everything {
namespace {

using toolhost::arg;
using toolhost::Call;
using toolhost::Fields;
using toolhost::json_object;
using toolhost::JsonText;

struct Invitation {
  std::string message;
};

struct Account {
  std::string username;
  std::string email;

  static Fields<Account> fields() {
    return {arg(&Account::username, "username", "Your user name"), arg(&Account::email, "email", "Your address")};
  }
};

/// An optional field shows its initial value as the default.
struct Profile {
  std::string name = "John Doe";
  int age = 30;
  double score = 95.5;
  std::string status = "active";
  bool verified = true;

  static Fields<Profile> fields() {
    return {arg(&Profile::name, "name", "Your name").optional(), arg(&Profile::age, "age", "Your age").optional(),
            arg(&Profile::score, "score", "Your score").optional(),
            arg(&Profile::status, "status", "Your status").one_of({"active", "inactive", "pending"}).optional(),
            arg(&Profile::verified, "verified", "Whether you are verified").optional()};
  }
};

template <class Form>
std::string report(const std::optional<Form>& answer) {
  return answer ? "The user answered " + toolhost::to_json(*answer).str() : "The user declined.";
}

/// A form that needs more of JSON Schema than fields give is written out, and its answer is not checked.
JsonText form_of_choices() {
  using toolhost::schema_of_type;
  const std::vector<std::string> options{"option1", "option2", "option3"};
  const std::vector<std::string> titles{"First", "Second", "Third"};
  JsonText titled = toolhost::json_array();
  for (size_t i = 0; i < titles.size(); ++i) {
    titled.push(json_object({{"const", toolhost::cat("value", i + 1)}, {"title", titles[i]}}));
  }
  JsonText fields = json_object();
  fields.add("untitledSingle", schema_of_type("string").add("enum", options));
  fields.add("titledSingle", schema_of_type("string").add("oneOf", titled));
  fields.add(
      "legacyEnum",
      schema_of_type("string").add("enum", toolhost::json_array({"opt1", "opt2", "opt3"})).add("enumNames", titles));
  fields.add("untitledMulti", schema_of_type("array").add("items", schema_of_type("string").add("enum", options)));
  fields.add("titledMulti", schema_of_type("array").add("items", json_object({{"anyOf", titled}})));
  return schema_of_type("object").add("properties", fields);
}

}  // namespace

void add_form_tools(toolhost::Plugin& plugin) {
  plugin
      .tool("test_elicitation", "Asks the user for a name and an address.",
            arg(&Invitation::message, "message", "What to say to the user"))
      .read_only()
      .run([](const Invitation& in, Call& call) {
        return report(toolhost::ask_user<Account>(call, "account", in.message));
      });

  plugin.tool("test_elicitation_sep1034_defaults", "Shows the user a form that is filled in already.")
      .read_only()
      .run([](Call& call) { return report(toolhost::ask_user<Profile>(call, "profile", "Is this still right?")); });

  plugin.tool("test_elicitation_sep1330_enums", "Shows the user each kind of choice.").read_only().run([](Call& call) {
    const JsonText question = toolhost::form_question("Make your choices.", form_of_choices());
    const auto answers = toolhost::ask_all(call, json_object({{"choices", question}}));
    return toolhost::cat("The user answered ", answers["choices"].text());
  });
}

}  // namespace everything
