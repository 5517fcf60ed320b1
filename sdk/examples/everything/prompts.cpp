// Prompts, and suggestions for their arguments.
#include <string>
#include <toolhost/ask.hpp>
#include <toolhost/content.hpp>
#include <toolhost/prompts.hpp>
#include <vector>

#include "everything.hpp"

namespace everything {
namespace {

using toolhost::add_prompt;
using toolhost::arg;
using toolhost::Call;
using toolhost::Fields;

struct Pair {
  std::string first;
  std::string second;
  static Fields<Pair> fields() {
    return {arg(&Pair::first, "arg1", "One city"), arg(&Pair::second, "arg2", "Another city")};
  }
};

struct Attachment {
  std::string uri;
  static Fields<Attachment> fields() { return {arg(&Attachment::uri, "resourceUri", "The resource's URI")}; }
};

struct Background {
  std::string context;
  static Fields<Background> fields() { return {arg(&Background::context, "context", "What you are working on")}; }
};

std::vector<std::string> suggest_cities(const toolhost::Typing& typing) {
  std::vector<std::string> cities{"Lima", "Lisbon", "Oslo"};
  std::erase_if(cities, [&](const std::string& city) { return !city.starts_with(typing.value); });
  return cities;
}

}  // namespace

void add_prompts(toolhost::Plugin& plugin) {
  add_prompt(plugin, {"test_simple_prompt", "One message."}, [] { return "Tell me a short story."; });

  add_prompt<Pair>(plugin, {"test_prompt_with_arguments", "Has two cities compared."},
                   [](const Pair& in) { return toolhost::cat("Compare ", in.first, " with ", in.second, '.'); });
  toolhost::add_completion(plugin, "test_prompt_with_arguments", suggest_cities);

  add_prompt(plugin, {"test_prompt_with_image", "Has an image described."}, [](Call& call) {
    call.add(toolhost::image(red_pixel(), "image/png"));
    call.add_text("Describe this image.");
    call.add(toolhost::from_assistant(toolhost::text_block("It shows")));
  });

  add_prompt<Attachment>(plugin, {"test_prompt_with_embedded_resource", "Has a resource summed up."},
                         [](const Attachment& in, Call& call) {
                           call.add(toolhost::text_resource(in.uri, "This text came with the prompt."));
                           return "Sum this resource up.";
                         });

  add_prompt(plugin, {"test_input_required_result_prompt", "Asks the user for some background first."}, [](Call& call) {
    const auto background = toolhost::ask_user<Background>(call, "user_context", "What are you working on?");
    return "Help me with " + (background ? background->context : "my work") + '.';
  });
}

}  // namespace everything
