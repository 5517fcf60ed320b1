// Uses a service of `lab`, and has a store of its own.
#include <toolhost/plugin.hpp>
#include <toolhost/store.hpp>

#include "greeting.hpp"

TOOLHOST_PLUGIN(plugin, "neighbour", "1.0.0") {
  const toolhost::Use<Greeting> greeting(plugin);
  plugin.tool<Greeting::Request>("greet", "Has the greeting service greet someone.")
      .read_only()
      .run([=](const Greeting::Request& in, toolhost::Call& call) { return greeting(in, call).text; });

  const toolhost::Store store(plugin);
  plugin.tool("count_documents", "Counts what its store holds.").read_only().run([=] {
    return toolhost::cat(store.list().size());
  });
}
