// Packs, moving in from Commandeck and out again, and the download service. See docs/packs.md.
#include "download.hpp"
#include "pack.hpp"

TOOLHOST_PLUGIN(plugin, "packs", "0.1.0") {
  using namespace toolhost;
  using namespace toolhost::packs;
  const Context& context = plugin.keep<Context>(plugin);
  Keys::configured(context.settings);  // A mistyped key is reported now, not at the first install.
  declare_listing(plugin, context);
  declare_installing(plugin, context);
  declare_exporting(plugin, context);
  declare_import(plugin, context);
  provide<Download>(plugin, [&context](const Download::Request& request, Call& call) {
    return download(context.paths, request, Helper(context.paths, call));
  });
}
