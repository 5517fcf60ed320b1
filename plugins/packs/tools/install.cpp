// install_pack, update_pack and uninstall_pack.
#include <algorithm>
#include <set>

#include "gallery.hpp"
#include "merge.hpp"

namespace toolhost::packs {
namespace {

constexpr size_t kMaxConflictsShown = 20;

enum class OnConflict : uint8_t { keep, overwrite, duplicate };
constexpr auto enum_names(OnConflict /*tag*/) { return std::array{"keep", "overwrite", "duplicate"}; }

struct Request {
  std::string pack_id, path, category;
  std::vector<std::string> machine_ids;
  bool delete_removed = false;
  OnConflict on_conflict = OnConflict::keep;

  std::string id() const { return lower_case(trim(pack_id)); }
};

struct Installed {
  std::string pack_id, pack_ver;
  size_t buttons = 0;
  std::optional<std::string> needs;
  std::string note;

  static Fields<Installed> fields() {
    return {arg(&Installed::pack_id, "installed", "Its pack_id"), arg(&Installed::pack_ver, "pack_ver", "Its version"),
            arg(&Installed::buttons, "buttons", "How many it has"),
            arg(&Installed::needs, "requires", "What a machine must have"),
            arg(&Installed::note, "note", "What to do next")};
  }
};

struct Uninstalled {
  std::string pack_id;
  size_t buttons = 0;

  static Fields<Uninstalled> fields() {
    return {arg(&Uninstalled::pack_id, "uninstalled", "Its pack_id"),
            arg(&Uninstalled::buttons, "buttons", "How many were deleted")};
  }
};

struct Conflict {
  std::string id, name;
  std::vector<std::string> changed;
  std::string pack_command;

  static Fields<Conflict> fields() {
    return {arg(&Conflict::id, "id", "The button"), arg(&Conflict::name, "name", "Its name"),
            arg(&Conflict::changed, "fields", "Those that both the user and the pack changed"),
            arg(&Conflict::pack_command, "pack_command", "The pack's command")};
  }
};

struct Updated {
  std::string pack_ver;
  size_t updated = 0, added = 0, removed = 0, deleted = 0;
  std::vector<Conflict> conflicts{};
  std::optional<std::string> note{};

  static Fields<Updated> fields() {
    return {arg(&Updated::pack_ver, "pack_ver", "The version now installed"),
            arg(&Updated::updated, "updated", "How many buttons changed"),
            arg(&Updated::added, "added", "How many are new"),
            arg(&Updated::removed, "removed", "How many the pack no longer has"),
            arg(&Updated::deleted, "deleted", "How many of those were deleted"),
            arg(&Updated::conflicts, "conflicts", "Buttons that keep the user's version"),
            arg(&Updated::note, "note", "What to do next")};
  }
};

/// The pack from the file or the gallery, if a trusted key has signed it.
Pack trusted_pack(const Context& context, const Request& request, const Call& call) {
  if (request.id().empty() && request.path.empty())
    throw Error("Give pack_id, from list_packs, or the path of a .cdpack.");
  const Helper helper(context.paths, call);
  PackFiles files;
  if (request.path.empty()) {
    const Gallery gallery(context, helper);
    files = gallery.files(gallery.find(request.id()), false);
  } else {
    files = PackOnDisk(context.roots(call), request.path, helper).files;
  }
  if (const std::string objection = Keys(context).objection(files); !objection.empty()) {
    throw Error(cat("The pack is refused, and nothing has changed. ", objection));
  }
  Pack pack = parse_pack(context, files.toml, helper);
  if (!request.id().empty() && pack.info.pack_id != request.id()) {
    throw Error(
        cat("The pack is refused: the file that should hold ", request.id(), " holds ", pack.info.pack_id, '.'));
  }
  return pack;
}

/// What is installed of one pack.
struct Present {
  Present(const Context& context, const std::string& pack_id) : deck(context.read_deck({.pack_id = pack_id})) {
    const auto found = std::ranges::find(deck.packs, pack_id, &InstalledPack::pack_id);
    record = found != deck.packs.end() ? *found : InstalledPack{pack_id};
  }

  const Present& required() const {
    if (!deck.buttons.empty()) return *this;
    std::vector<std::string> ids;
    for (const InstalledPack& pack : deck.packs) ids.push_back(pack.pack_id);
    throw Error(cat("No pack \"", abridge(record.pack_id, 100), "\" is installed.", did_you_mean(record.pack_id, ids),
                    " list_packs shows which are."));
  }

  /// A write that records `pack` as installed.
  WriteDeck::Request begin_move_to(const Pack& pack) const {
    if (is_older(pack.info.pack_ver, record.pack_ver)) {
      throw Error(cat("Version ", pack.info.pack_ver, " is older than the installed ", record.pack_ver,
                      ", and a downgrade is refused. To go back, uninstall the pack first."));
    }
    InstalledPack next{pack.info.pack_id, pack.info.pack_ver};
    for (const Button& button : pack.buttons) next.button_ids.push_back(button.pack_button_id);
    return {.put = {.packs = {next}, .revision = deck.revision}};
  }

  std::vector<std::string> button_ids() const {
    std::vector<std::string> ids;
    for (const Button& button : deck.buttons) ids.push_back(button.id);
    return ids;
  }

  Preview preview_deletion(std::string_view verb, const JsonText& request = {}) const {
    std::vector<std::string> names;
    for (const Button& button : deck.buttons) names.push_back(button.name);
    return {.command = cat(verb, " the pack ", record.pack_id),
            .details = cat("This deletes these buttons, with any edits: ", abridge(join(names, ", "), 4000)),
            .effect = Effect::destructive,
            .role = Role::admin,
            .identity = digest(json_array({button_ids(), request}).str())};
  }

  Deck deck;
  InstalledPack record;
};

Preview preview_install(const Present& present, const Request& request) {
  if (present.deck.buttons.empty()) return {.command = cat("Install the pack ", present.record.pack_id)};
  return present.preview_deletion("Reinstall", json_array({request.path, request.category, request.machine_ids}));
}

std::vector<std::string> resolve_machines(const Context& context, const std::vector<std::string>& given) {
  std::vector<std::string> ids;
  for (const std::string& name : given) {
    if (trim(name).empty()) {
      ids.emplace_back();
      continue;
    }
    for (const Machine& machine : context.machines({.machine = name}).machines) ids.push_back(machine.id);
  }
  return ids;
}

Installed install(const Context& context, const Request& request, const Call& call) {
  Pack pack = trusted_pack(context, request, call);
  const std::vector<std::string> targets = resolve_machines(context, request.machine_ids);
  for (Button& button : pack.buttons) {
    button.machine_ids = targets;
    if (!trim(request.category).empty()) button.category = request.category;
  }
  for (bool written = false; !written;) {
    const Present present(context, pack.info.pack_id);
    call.require_unchanged(preview_install(present, request));
    WriteDeck::Request write = present.begin_move_to(pack);
    write.put.buttons = pack.buttons;
    write.remove_buttons = present.button_ids();
    written = context.write_deck(write).written;
  }
  return {pack.info.pack_id, pack.info.pack_ver, pack.buttons.size(), pack.info.needs,
          cat("None of them runs until a person grants it. grant_buttons with pack_id=", pack.info.pack_id,
              " asks for all at once.")};
}

/// The user's version of a button, cut loose from its pack.
Button own_copy(Button button) {
  button.id = button.source_pack = button.pack_button_id = button.tool_name = "";
  button.name = cat(utf8_prefix(button.name, 240), " (mine)");
  button.pack_base_command.reset();
  button.pack_base = {};
  button.has_sudo_password = false;
  return button;
}

/// The write that updates every copy of a pack, and the account of it.
class Update {
 public:
  Update(const Present& present, const Pack& pack, const Request& request)
      : write(present.begin_move_to(pack)), reply{pack.info.pack_ver}, request_(request) {
    std::map<std::string, const Button*> offered;
    for (const Button& button : pack.buttons) offered[button.pack_button_id] = &button;
    std::map<std::string, const Button*> first_of_copy;
    std::set<std::pair<std::string, std::string>> held;
    for (const Button& mine : present.deck.buttons) {
      first_of_copy.emplace(mine.source_pack, &mine);
      held.emplace(mine.source_pack, mine.pack_button_id);
      const auto theirs = offered.find(mine.pack_button_id);
      theirs != offered.end() ? merge(mine, *theirs->second) : drop(mine);
    }
    // A button that the pack had before and the user lacks is one that they deleted.
    const std::set<std::string> known(present.record.button_ids.begin(), present.record.button_ids.end());
    // Commandeck records no button_ids. Within the installed version, every missing button was deleted.
    const bool is_same_version = known.empty() && pack.info.pack_ver == present.record.pack_ver;
    for (const auto& [copy, first] : first_of_copy) {
      for (const Button& button : pack.buttons) {
        if (!is_same_version && !known.contains(button.pack_button_id) && !held.contains({copy, button.pack_button_id}))
          add(button, *first);
      }
    }
    advise(known.empty());
  }

  WriteDeck::Request write;
  Updated reply;

 private:
  void merge(const Button& mine, const Button& theirs) {
    const Merge merged(mine, theirs, request_.on_conflict != OnConflict::keep);
    write.put.buttons.push_back(merged.button);
    reply.updated += merged.is_changed ? 1 : 0;
    touches_granted_ |= merged.is_changed && mine.mcp_executable;
    if (merged.conflicts.empty()) return;
    if (request_.on_conflict == OnConflict::duplicate) write.put.buttons.push_back(own_copy(mine));
    if (request_.on_conflict == OnConflict::keep && ++conflicts_ <= kMaxConflictsShown) {
      reply.conflicts.push_back({mine.id, mine.name, merged.conflicts, abridge(theirs.command, 600)});
    }
  }

  void drop(const Button& mine) {
    ++reply.removed;
    if (request_.delete_removed) write.remove_buttons.push_back(mine.id);
    reply.deleted = write.remove_buttons.size();
  }

  void add(Button button, const Button& sibling) {
    button.source_pack = sibling.source_pack;
    button.machine_ids = sibling.machine_ids;
    button.category = sibling.category;
    added_names_.push_back(button.name);
    write.put.buttons.push_back(std::move(button));
    ++reply.added;
  }

  void advise(bool is_imported) {
    std::vector<std::string> notes;
    if (is_imported && reply.added > 0) {
      notes.push_back(cat("Commandeck does not record deletions, so the user may have deleted these added buttons: ",
                          abridge(join(added_names_, ", "), 2000), '.'));
    }
    if (conflicts_ > 0) {
      notes.push_back(cat("The user's version stays in ", conflicts_,
                          " conflict(s). To take the pack's, call again with ",
                          "on_conflict set to overwrite, or to duplicate for both."));
    }
    if (touches_granted_ || reply.added > 0)
      notes.emplace_back("Buttons that are new, renamed or run differently now need grant_buttons.");
    if (!notes.empty()) reply.note = join(notes, " ");
  }

  const Request& request_;
  std::vector<std::string> added_names_;
  size_t conflicts_ = 0;
  bool touches_granted_ = false;
};

Preview preview_update(const Context& context, const Request& request) {
  Preview preview{.command = cat("Update the pack ", Present(context, request.id()).required().record.pack_id)};
  if (request.delete_removed) preview.details += "Deletes the buttons that the pack has dropped. ";
  if (request.on_conflict == OnConflict::overwrite)
    preview.details += "Overwrites edits that conflict with the pack's.";
  if (!preview.details.empty()) {
    preview.effect = Effect::destructive;
    preview.role = Role::admin;
  }
  return preview;
}

Updated update(const Context& context, const Request& request, const Call& call) {
  const Pack pack = trusted_pack(context, request, call);
  while (true) {
    const Update planned(Present(context, request.id()).required(), pack, request);
    if (context.write_deck(planned.write).written) return planned.reply;
  }
}

Uninstalled uninstall(const Context& context, const Request& request, const Call& call) {
  while (true) {
    const Present present(context, request.id());
    call.require_unchanged(present.required().preview_deletion("Uninstall"));
    if (context.write_deck({.put = {.revision = present.deck.revision}, .remove_buttons = present.button_ids()})
            .written) {
      return {request.id(), present.deck.buttons.size()};
    }
  }
}

}  // namespace

void declare_installing(Plugin& plugin, const Context& context) {
  const auto path = [] {
    return arg(&Request::path, "path", "A .cdpack or a pack's folder, in place of the gallery").optional();
  };
  plugin
      .tool("install_pack",
            "Adds a signed pack's buttons, all or none, and grants none. Installing it again replaces them: to keep "
            "edits, "
            "use update_pack.",
            arg(&Request::pack_id, "pack_id", "From list_packs").optional(), path(),
            arg(&Request::machine_ids, "machine_ids", "The buttons' targets. None is the toolhost machine").optional(),
            arg(&Request::category, "category", "In place of the pack's").optional())
      .mutates()
      .rank(kRank)
      .preview([&context](const Request& request, Call& call) {
        const std::string id = request.id().empty() ? trusted_pack(context, request, call).info.pack_id : request.id();
        return preview_install(Present(context, id), request);
      })
      .run([&context](const Request& request, Call& call) { return install(context, request, call); });

  plugin
      .tool("update_pack",
            "Brings an installed pack up to date. It keeps the user's edits, targets and positions, and reports "
            "conflicts.",
            arg(&Request::pack_id, "pack_id", "An installed pack"), path(),
            arg(&Request::delete_removed, "delete_removed", "Deletes the buttons that the pack has dropped").optional(),
            arg(&Request::on_conflict, "on_conflict",
                "Where both sides changed a field. duplicate keeps the user's as a copy")
                .optional())
      .mutates()
      .rank(kSeldomRank)
      .preview([&context](const Request& request) { return preview_update(context, request); })
      .run([&context](const Request& request, Call& call) { return update(context, request, call); });

  plugin
      .tool("uninstall_pack", "Deletes all the buttons of an installed pack, edited ones too.",
            arg(&Request::pack_id, "pack_id", "An installed pack"))
      .destructive()
      .rank(kRank)
      .preview([&context](const Request& request) {
        return Present(context, request.id()).required().preview_deletion("Uninstall");
      })
      .run([&context](const Request& request, Call& call) { return uninstall(context, request, call); });
}

}  // namespace toolhost::packs
