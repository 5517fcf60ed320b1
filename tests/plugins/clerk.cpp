// Uses what the host and the packs plugin lend: instructions, watches, previews' identities and downloads.
#include <mutex>
#include <toolhost/services/download.hpp>
#include <toolhost/store.hpp>

namespace {

using toolhost::arg;
using toolhost::Call;

struct Note {
  std::string key, text;
};

struct Deed {
  std::string meaning, remark;
};

struct Seen {
  std::mutex mutex;
  std::string text = "nothing yet";
};

}  // namespace

TOOLHOST_PLUGIN(plugin, "clerk", "1.0.0") {
  plugin.instructions("The clerk files everything twice.");

  const toolhost::Store store(plugin);
  Seen& seen = plugin.keep<Seen>();
  store.watch("watched", [store, &seen] {
    const auto document = store.get("watched");
    const std::lock_guard lock(seen.mutex);
    seen.text = document ? document->value.parse()["text"].string() : "no document";
  });
  plugin.tool("seen", "Says what the watch last saw.").read_only().run([&seen] {
    const std::lock_guard lock(seen.mutex);
    return seen.text;
  });
  plugin
      .tool("file_note", "Stores a text, or removes it if it is empty.", arg(&Note::key, "key", "Where"),
            arg(&Note::text, "text", "What"))
      .mutates()
      .run([store](const Note& in) {
        store.put(in.key, in.text.empty() ? toolhost::JsonText() : toolhost::json_object({{"text", in.text}}));
      });

  plugin
      .tool("deed", "Returns the identity under which it was let through.",
            arg(&Deed::meaning, "meaning", "Its identity"), arg(&Deed::remark, "remark", "No part of that"))
      .preview([](const Deed& in) { return toolhost::Preview{.command = "Do the deed", .identity = in.meaning}; })
      .run([](Call& call) { return call.caller().previewed; });

  using toolhost::Download;
  plugin.tool<Download::Request>("fetch", "Downloads a file.")
      .read_only()
      .run([download = toolhost::Use<Download>(plugin)](const Download::Request& in, Call& call) {
        return download(in, call);
      });
}
