#include "catalog/names.hpp"
#include "catalog/rules.hpp"
#include "catalog/variable_renames.hpp"
#include "run/grants.hpp"
#include "tools/tools.hpp"

namespace toolhost::buttons {
namespace {

Deck read(const Context& context, const ReadDeck::Request& request) {
  const Catalog& catalog = context.catalog;
  Deck deck{.revision = context.begin().revision()};
  deck.packs = catalog.packs();
  std::vector<SavedButton> buttons;
  if (request.everything) {
    buttons = catalog.buttons_in(keys::kByPosition);
    for (SavedProfile& saved : catalog.profiles()) deck.profiles.push_back(std::move(saved.profile));
    deck.values = catalog.saved_values();
  } else if (!request.pack_id.empty()) {
    buttons = catalog.buttons_in(keys::by_pack(request.pack_id));
  }
  for (const std::string& reference : request.buttons) buttons.push_back(catalog.find_button(reference));
  Resolver resolver(context);
  for (const SavedButton& saved : buttons) deck.buttons.push_back(resolver.present(saved));
  return deck;
}

/// Replaces each item with what would be stored.
template <class Item, class Put>
void put_each(std::string_view kind, std::vector<Item>& items, Put put) {
  std::set<std::string> ids;
  for (Item& item : items) {
    if (item.id.empty()) item.id = new_id();
    try {
      if (!ids.insert(item.id).second) throw Error(cat("Another has its id, ", item.id, '.'));
      item = put(item);
    } catch (const Error& error) {
      throw Error(cat("Nothing has changed, because of the ", kind, ' ', in_quotes(item.name), ": ", error.what()));
    }
  }
}

/// Its machines may not be stored yet, so with any of them, either shell counts.
bool may_be_free_shell(const Button& button) {
  const auto is_free_in = [&](Shell shell) { return is_free_shell(button, template_of(button, shell)); };
  return is_free_in(Shell::posix) || (!button.machine_ids.empty() && is_free_in(Shell::powershell));
}

/// Throws Error if `button`, from a pack or an import, would take over another button's references or lose its rules.
void check_against_stored(const Catalog& catalog, const Button& button) {
  if (const auto stored = catalog.button(button.id)) {
    check_variable_renames(stored->button, button);
  } else if (folded(button.id) != folded(button.name) && !catalog.buttons_in(keys::by_name(button.id)).empty()) {
    throw Error(cat("Its id, ", button.id, ", is the name of another button. Give it another id."));
  }
  if (const auto owner = catalog.find_previous_tool_owner(button)) {
    throw Error(cat(button.tool_name, " was the button ", in_quotes(*owner),
                    ", and tokens or rules may still name it. Leave tool_name out, and set it with update_button."));
  }
}

WriteDeck::Reply write(const Context& context, WriteDeck::Request request) {
  Edit edit = context.begin();
  Deck& deck = request.put;
  if (edit.revision() != deck.revision && !request.check_only) return {false};
  for (const std::string& id : request.remove_buttons) {
    if (const auto saved = context.catalog.button(id)) edit.remove(*saved);
  }
  put_each("profile", deck.profiles, [&](const Profile& profile) { return edit.put(profile); });
  put_each("button", deck.buttons, [&](const Button& button) {
    Button normalized = edit.put(button).button;
    // An import also validates the buttons that it then skips, because they differ from the stored ones.
    if (!request.check_only) check_against_stored(context.catalog, normalized);
    return normalized;
  });
  for (const auto& [variable, values] : deck.values) edit.put_values(variable, values);
  for (const InstalledPack& pack : deck.packs) edit.put(pack);
  Resolver resolver(context);
  for (const std::string& id : request.grant) {
    const SavedButton saved = context.catalog.find_button(id);
    edit.set_grant(saved, resolver.resolve(saved).fingerprint);
  }
  if (!request.check_only) return {context.commit(edit)};
  std::vector<std::string> free_shells;
  for (const Button& button : deck.buttons) {
    if (may_be_free_shell(button)) free_shells.push_back(button.id);
  }
  return {false, std::move(deck), std::move(free_shells)};
}

}  // namespace

void provide_services(Plugin& plugin, const Context& context) {
  provide<ReadDeck>(plugin, [&context](const ReadDeck::Request& request) { return read(context, request); });
  provide<WriteDeck>(plugin, [&context](WriteDeck::Request request) { return write(context, std::move(request)); });
  provide<MachineUses>(plugin, [&context](const MachineUses::Request& request) {
    std::string name;  // Which is how the config file may refer to it.
    for (const Machine& machine : context.machines({}).machines) {
      if (machine.id == request.machine_id) name = folded(machine.name);
    }
    return MachineUses::Reply{context.catalog.names_of_buttons([&](const Button& button) {
      return std::ranges::any_of(button.machine_ids, [&](const std::string& id) {
        return id == request.machine_id || (!id.empty() && folded(id) == name);
      });
    })};
  });
}

}  // namespace toolhost::buttons
