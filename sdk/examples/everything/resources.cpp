// Resources: fixed ones, a template, and one that clients can subscribe to.
#include <atomic>
#include <string>
#include <toolhost/content.hpp>
#include <toolhost/prompts.hpp>
#include <toolhost/resources.hpp>
#include <vector>

#include "everything.hpp"

namespace everything {
namespace {

using toolhost::add_resource;

struct Record {
  std::string id;
  static toolhost::Fields<Record> fields() { return {toolhost::arg(&Record::id, "id", "The record's id")}; }
};

void add_watched_counter(toolhost::Plugin& plugin) {
  static constexpr const char* kUri = "test://watched-resource";
  auto& count = plugin.keep<std::atomic<int>>(0);
  add_resource(plugin, {.name = "watched", .uri = kUri, .description = "A count that test_update_resource raises."},
               [&count] { return std::to_string(count); });
  plugin.tool("test_update_resource", "Changes test://watched-resource, and tells its subscribers.")
      .read_only()
      .run([&] {
        const int raised = ++count;
        toolhost::resource_updated(plugin, kUri);
        return std::to_string(raised);
      });
}

}  // namespace

void add_resources(toolhost::Plugin& plugin) {
  add_resource(plugin, {.name = "static_text", .uri = "test://static-text", .description = "A line of text."},
               [] { return "This text never changes."; });

  add_resource(
      plugin,
      {.name = "static_binary", .uri = "test://static-binary", .description = "An image.", .mime_type = "image/png"},
      [](toolhost::Call& call) {
        call.add(toolhost::binary_resource("test://static-binary", red_pixel(), "image/png"));
      });

  add_resource<Record>(plugin,
                       {.name = "record",
                        .uri = "test://template/{id}/data",
                        .description = "The record with this id.",
                        .mime_type = "application/json"},
                       [](const Record& record) { return toolhost::to_json(record).str(); });
  toolhost::add_completion(plugin, "record", [](const toolhost::Typing& typing) {
    return std::vector{typing.value + '1', typing.value + '2'};
  });

  add_watched_counter(plugin);
}

}  // namespace everything
