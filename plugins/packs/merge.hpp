// Brings one button up to a pack's new version without losing what the user changed.
#pragma once

#include "pack.hpp"

namespace toolhost::packs {

struct Merge {
  /// With `overwrite`, the pack wins where both sides changed a field. Otherwise the user does.
  Merge(const Button& mine, const Button& theirs, bool overwrite) : button(mine) {
    const JsonDocument ours = pack_fields_of(mine).parse();
    const JsonDocument incoming = theirs.pack_base.parse();
    const JsonDocument recorded = mine.pack_base.parse();
    JsonText taken = json_object();
    JsonText next_base = json_object();
    for (const std::string_view field : kPackFields) {
      // Commandeck records only the command. Where the base is unknown, any difference is a conflict.
      const JsonText base = field == "command" ? JsonText(mine.pack_base_command) : canonical(recorded[field]);
      const JsonText own = canonical(ours[field]);
      const JsonText offered = canonical(incoming[field]);
      const bool conflicts_here = own != offered && own != base && offered != base;
      if (conflicts_here) conflicts.emplace_back(field);
      if (own != offered && (own == base || (conflicts_here && overwrite))) taken.add(field, offered);
      next_base.add(field, conflicts_here && !overwrite ? base : offered);  // So that it can still be settled later.
    }
    // The pack's other fields were made for the pack's command.
    if (!overwrite && !conflicts.empty() && conflicts[0] == "command") return;
    is_changed = taken != json_object();
    Codec<Button>::read(taken.parse().root(), button);
    button.pack_base = next_base;
    button.pack_base_command = theirs.command;
  }

  static JsonText canonical(Json value) { return value ? canonical_json(value) : JsonText(); }

  Button button;
  bool is_changed = false;
  std::vector<std::string> conflicts;  // Fields.
};

}  // namespace toolhost::packs
