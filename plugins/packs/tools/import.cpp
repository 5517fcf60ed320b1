// import_commandeck.
#include "commandeck.hpp"

namespace toolhost::packs {
namespace {

using Fate = ImportMachines::Fate;

constexpr size_t kMaxLines = 40;

struct ImportInput {
  std::string path = "~/.config/commandeck";
  bool keep_grants = true;
  bool overwrite = false;
};

struct Tally {
  size_t added = 0, replaced = 0, kept = 0;

  static Fields<Tally> fields() {
    return {arg(&Tally::added, "added", "How many are new"),
            arg(&Tally::replaced, "replaced", "How many were overwritten"),
            arg(&Tally::kept, "already_there", "How many were left as they are")};
  }
};

struct Report {
  Tally buttons, machines, profiles, values;
  size_t granted = 0;
  std::vector<std::string> passwords, notes;

  static Fields<Report> fields() {
    return {
        arg(&Report::buttons, "buttons", "What became of them"),
        arg(&Report::machines, "machines", "What became of them"),
        arg(&Report::profiles, "profiles", "What became of them"),
        arg(&Report::values, "saved_values", "What became of them"),
        arg(&Report::granted, "granted", "How many buttons got mcp_executable"),
        arg(&Report::passwords, "passwords_to_enter", "Passwords are never imported. Each line says how to enter one"),
        arg(&Report::notes, "notes", "What to know or do next")};
  }
};

template <class Item>
std::map<std::string, const Item*> by_id(const std::vector<Item>& items) {
  std::map<std::string, const Item*> found;
  for (const Item& item : items) found.emplace(item.id, &item);
  return found;
}

JsonText comparable(const Profile& profile) { return to_json(profile); }
JsonText comparable(Button button) {
  button.mcp_executable = false;
  return canonical_json(to_json(button).parse().root());
}

/// What an import would do, as things stand now.
class Plan {
 public:
  /// Without `check_only` it adds the machines, which the buttons need first.
  Plan(const Context& context, const ImportInput& request, const CommandeckFiles& files, bool check_only)
      : context_(context), request_(request), files_(files), stored_(context.read_deck({.everything = true})) {
    write.put.revision = stored_.revision;
    Deck incoming = files.deck;
    plan_machines(incoming.buttons, check_only);
    tidy(incoming);
    plan_items("profile", incoming.profiles, stored_.profiles, write.put.profiles, report.profiles);
    plan_items("button", incoming.buttons, stored_.buttons, write.put.buttons, report.buttons);
    plan_grants(incoming);
    plan_values();
    plan_packs(incoming.buttons);
  }

  Preview preview() const {
    Preview preview{.command = cat("Import from ", files_.path, ": ", write.put.buttons.size(), " buttons, ",
                                   report.machines.added, " machines and ", write.put.profiles.size(), " profiles"),
                    .details = join(shown_, "\n"),
                    .needs_person = !grants.empty() || adds_roots_};
    // A machine lends the owner's keys to every tool that takes one.
    if (report.machines.added > 0 || request_.overwrite) preview.effect = Effect::destructive;
    if (request_.overwrite) preview.command += ", over those that differ";
    preview.identity = digest(json_array({files_.fingerprint, to_json(preview), grants}).str());
    return preview;
  }

  WriteDeck::Request write;
  std::vector<std::string> grants;
  Report report;

 private:
  void plan_machines(std::vector<Button>& buttons, bool check_only) {
    if (files_.machines.empty()) return;
    const auto results = context_.import_machines({files_.machines, check_only}).results;
    std::map<std::string, std::string> new_ids;
    for (size_t i = 0; i < results.size(); ++i) {
      const MachineEntry& entry = files_.machines[i];
      const ImportMachines::Result& result = results[i];
      if (!result.note.empty())
        report.notes.push_back(cat("Machine \"", abridge(entry.name, 100), "\": ", result.note));
      if (result.fate == Fate::refused) continue;
      new_ids[entry.id] = result.id;
      ++(result.fate == Fate::added ? report.machines.added : report.machines.kept);
      if (!result.missing_password.empty()) ask_for_password("machine", entry.name, result.missing_password);
      const std::string address = cat(entry.name, " (", entry.user, '@', entry.host, ':', entry.port, ')');
      if (result.fate != Fate::differs) as_in_files_[cat("machine ", result.id)] = address;
      if (result.fate != Fate::added) continue;
      shown_.push_back(cat("adds the machine ", address,
                           entry.identity_file.empty() ? "" : cat(", key ", entry.identity_file),
                           entry.jump ? cat(", through ", *entry.jump) : "",
                           entry.roots ? cat(", roots ", JsonText(entry.roots).str()) : ""));
      adds_roots_ |= entry.roots.has_value();
    }
    for (Button& button : buttons) {
      for (std::string& id : button.machine_ids) id = new_ids.contains(id) ? new_ids[id] : id;
    }
  }

  /// Brings the items into the form in which they are stored, and throws Error for a faulty one.
  void tidy(Deck& incoming) {
    // The config file's own items cannot be written, and a backup of them needs no check.
    const auto is_declared = [](const auto& item) { return item.id.starts_with("config-"); };
    const auto buttons = by_id(stored_.buttons);
    const auto profiles = by_id(stored_.profiles);
    std::erase_if(incoming.buttons, [&](const Button& item) { return is_declared(item) && buttons.contains(item.id); });
    std::erase_if(incoming.profiles,
                  [&](const Profile& item) { return is_declared(item) && profiles.contains(item.id); });
    auto [written, checked, free_shells] = context_.write_deck({.put = incoming, .check_only = true});
    free_shells_.insert(free_shells.begin(), free_shells.end());
    for (size_t i = 0; i < checked.buttons.size(); ++i)
      checked.buttons[i].mcp_executable = incoming.buttons[i].mcp_executable;
    incoming = std::move(checked);
  }

  template <class Item>
  void plan_items(std::string_view kind, const std::vector<Item>& incoming, const std::vector<Item>& stored,
                  std::vector<Item>& put, Tally& tally) {
    const auto known = by_id(stored);
    for (const Item& item : incoming) {
      const auto old = known.find(item.id);
      const bool is_new = old == known.end();
      const bool differs = !is_new && comparable(*old->second) != comparable(item);
      if (differs && !request_.overwrite) {
        ++tally.kept;
        report.notes.push_back(
            cat("The ", kind, " \"", item.name, "\" differs here, and stays as it is. overwrite=true replaces it."));
        continue;
      }
      ++(is_new ? tally.added : (differs ? tally.replaced : tally.kept));
      if (is_new || differs) put.push_back(item);
      as_in_files_[cat(kind, ' ', item.id)] = item.name;
      if (item.has_sudo_password && !context_.secrets.get(password_name(item)))
        ask_for_password(kind, item.name, password_name(item));
    }
  }

  /// A grant moves only with the very button, profile and machines that it was given for.
  void plan_grants(const Deck& incoming) {
    const auto known = by_id(stored_.buttons);
    const auto profiles = by_id(incoming.profiles);
    for (const Button& button : incoming.buttons) {
      if (!as_in_files_.contains(cat("button ", button.id))) continue;
      std::vector<std::string> lacking;
      const auto name_of = [&](const std::string& part) {
        const auto found = as_in_files_.find(part);
        return found != as_in_files_.end() ? found->second : lacking.emplace_back(part);
      };
      std::vector<std::string> targets;
      for (const std::string& id : button.machine_ids)
        targets.push_back(id.empty() ? "this machine" : name_of(cat("machine ", id)));
      if (!button.profile_id.empty()) name_of(cat("profile ", button.profile_id));
      if (!lacking.empty()) {
        report.notes.push_back(cat(
            "The button \"", button.name,
            "\" gets no grant. It names what is missing from the files or differs here: ", join(lacking, ", "), '.'));
        continue;
      }
      const auto old = known.find(button.id);
      const bool holds_grant = old != known.end() && old->second->mcp_executable && !request_.overwrite;
      if (!request_.keep_grants || !button.mcp_executable || holds_grant) continue;
      grants.push_back(button.id);
      show_grant(
          button,
          button.profile_id.empty() ? Profile{.run_as_user = button.run_as_user} : *profiles.at(button.profile_id),
          targets);
    }
  }

  void show_grant(const Button& button, const Profile& profile, const std::vector<std::string>& targets) {
    shown_.push_back(cat("grants \"", button.name, "\": ", JsonText(button.command).str(), " on ",
                         targets.empty() ? "this machine" : join(targets, ", "),
                         profile.run_as_user.empty() ? "" : cat(", as ", profile.run_as_user),
                         profile.working_dir.empty() ? "" : cat(", in ", JsonText(profile.working_dir).str()),
                         button.variables.empty() ? "" : cat(", variables ", to_json(button.variables).str()),
                         button.tool_name.empty() ? "" : cat(", published as ", button.tool_name),
                         button.confirm_before_run ? ", confirmed each time" : "",
                         free_shells_.contains(button.id) ? ". This can be a free shell for admins." : ""));
  }

  void plan_values() {
    for (const auto& [variable, values] : files_.deck.values) {
      std::vector<std::string>& merged = stored_.values[variable];
      const size_t before = merged.size();
      for (const std::string& value : values) {
        if (std::ranges::count(merged, value) == 0) merged.push_back(value);
      }
      report.values.added += merged.size() - before;
      report.values.kept += values.size() - (merged.size() - before);
      if (merged.size() > before) write.put.values[variable] = merged;
    }
  }

  void plan_packs(const std::vector<Button>& buttons) {
    std::map<std::string, InstalledPack> packs;
    for (const InstalledPack& pack : files_.deck.packs) packs[pack.pack_id] = pack;
    for (const Button& button : buttons) packs.emplace(pack_id_of(button), InstalledPack{pack_id_of(button)});
    packs.erase("");
    for (const auto& [id, pack] : packs) {
      if (request_.overwrite || std::ranges::count(stored_.packs, id, &InstalledPack::pack_id) == 0)
        write.put.packs.push_back(pack);
    }
  }

  void ask_for_password(std::string_view kind, const std::string& name, const std::string& secret) {
    report.passwords.push_back(cat(kind, " \"", abridge(name, 100), "\": toolhost secret set ", secret));
  }

  const Context& context_;
  const ImportInput& request_;
  const CommandeckFiles& files_;
  Deck stored_;
  std::map<std::string, std::string> as_in_files_;  // "machine ID" and the like, and what to call it.
  std::set<std::string> free_shells_;
  std::vector<std::string> shown_;
  bool adds_roots_ = false;
};

/// Grants those of the `approved` buttons that still are what the files say.
size_t grant(const Context& context, const ImportInput& request, const CommandeckFiles& files,
             const std::vector<std::string>& approved) {
  const std::set<std::string> allowed(approved.begin(), approved.end());
  while (!allowed.empty()) {
    Plan plan(context, request, files, true);
    std::set<std::string> changed;
    for (const Button& button : plan.write.put.buttons) changed.insert(button.id);
    std::erase_if(plan.grants, [&](const std::string& id) {
      return !allowed.contains(id) || changed.contains(id) || !plan.write.put.profiles.empty();
    });
    if (context.write_deck({.put = {.revision = plan.write.put.revision}, .grant = plan.grants}).written)
      return plan.grants.size();
  }
  return 0;
}

void shorten(std::vector<std::string>& lines) {
  if (const size_t count = lines.size(); count > kMaxLines) {
    lines.resize(kMaxLines);
    lines.push_back(cat("And ", count - kMaxLines, " more. Deal with these, then import again to see the rest."));
  }
}

Report run(const Context& context, const ImportInput& request, const Call& call) {
  const Helper helper(context.paths, call);
  const Roots roots = context.roots(call);
  const CommandeckFiles files(roots, request.path, helper);
  const Plan approved(context, request, files, true);
  call.require_unchanged(approved.preview());

  Report report;
  for (bool written = false; !written;) {
    const Plan plan(context, request, files, false);
    written = context.write_deck(plan.write).written;
    report = plan.report;
  }
  report.machines = approved.report.machines;  // A retry finds them there already.
  report.granted = grant(context, request, files, approved.grants);
  shorten(report.passwords);
  shorten(report.notes);
  if (!files.unknown_keys.empty()) {
    const std::string keys = join({files.unknown_keys.begin(), files.unknown_keys.end()}, ", ");
    report.notes.push_back(cat("These keys mean nothing to toolhost, and were left out: ", abridge(keys, 500), '.'));
  }
  if (files.allowed_execution) {
    report.notes.emplace_back(
        "Commandeck let clients run buttons. Here that takes `allow_execution = true` under [plugins.buttons] in the "
        "config file, which the commandeck preset has already.");
  }
  return report;
}

}  // namespace

void declare_import(Plugin& plugin, const Context& context) {
  plugin
      .tool(
          "import_commandeck",
          "Brings over a Commandeck config folder: buttons, machines, profiles and saved values. It only reads the "
          "folder, "
          "and can be repeated without making duplicates.",
          arg(&ImportInput::path, "path", "The folder, within the roots, or a backup such as a .cdbackup").optional(),
          arg(&ImportInput::keep_grants, "keep_grants", "Keeps mcp_executable, which a person must approve").optional(),
          arg(&ImportInput::overwrite, "overwrite", "Replaces buttons and profiles that have the same id and differ")
              .optional())
      .mutates()
      .role(Role::admin)
      .preview([&context](const ImportInput& request, Call& call) {
        const Helper helper(context.paths, call);
        const Roots roots = context.roots(call);
        return Plan(context, request, CommandeckFiles(roots, request.path, helper), true).preview();
      })
      .run([&context](const ImportInput& request, Call& call) { return run(context, request, call); });
}

}  // namespace toolhost::packs
