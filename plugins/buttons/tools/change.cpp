// create_button, update_button and delete_button.
#include <toolhost/extend.hpp>

#include "catalog/names.hpp"
#include "catalog/rules.hpp"
#include "catalog/variable_renames.hpp"
#include "run/grants.hpp"
#include "tools/tools.hpp"

namespace toolhost::buttons {
namespace {

struct Change {
  std::optional<std::string> name, command, category, tooltip, icon_name, color, text_color, execution_mode, run_as,
      sudo_password, profile_id, os, tool_name;
  std::optional<bool> hide_label, hide_icon, show_output, confirm_before_run, mcp_executable;
  std::optional<std::vector<std::string>> machine_ids;
  std::optional<int64_t> timeout, position;
  std::optional<std::map<std::string, Variable>> variables;

  static Fields<Change> fields() {
    return {arg(&Change::name, "name", "Its label"),
            arg(&Change::command, "command",
                "For bash, or PowerShell on Windows. {{name}} is a variable, and needs no quotes"),
            arg(&Change::category, "category", "Its group. Reuse one from list_categories"),
            arg(&Change::tooltip, "tooltip", "What it is for"), arg(&Change::icon_name, "icon_name", "An icon's name"),
            arg(&Change::color, "color", "Its background, as #rrggbb"),
            arg(&Change::text_color, "text_color", "Its label's colour, as #rrggbb"),
            arg(&Change::hide_label, "hide_label", "Shows no label"),
            arg(&Change::hide_icon, "hide_icon", "Shows no icon"),
            arg(&Change::show_output, "show_output", "Returns the output. A new button is silent without it"),
            arg(&Change::execution_mode, "execution_mode", "silent, output or terminal. Empty follows show_output"),
            arg(&Change::confirm_before_run, "confirm_before_run", "Asks a person before each run"),
            arg(&Change::run_as, "run_as", "current, root or a user's name. A profile's user replaces it"),
            arg(&Change::sudo_password, "sudo_password", "For run_as. It is sealed and never returned").secret(),
            arg(&Change::profile_id, "profile_id", "The profile that gives it a user and a folder"),
            arg(&Change::machine_ids, "machine_ids", "Its targets. None, or an empty id, is the toolhost machine"),
            arg(&Change::os, "os", "What it is written for: linux, macos, windows, or empty for any"),
            arg(&Change::timeout, "timeout", "Seconds until it is ended; 0 for never"),
            arg(&Change::position, "position", "Its place in lists"),
            // A secret given as a default is refused, and must not stay behind in the audit log.
            arg(&Change::variables, "variables", "Rules for its variables, by name. They replace all earlier rules")
                .secret(),
            arg(&Change::tool_name, "tool_name", "Once it is granted, publishes it as the tool button_<tool_name>"),
            arg(&Change::mcp_executable, "mcp_executable", "Lets clients run it. true needs a person's approval")};
  }
};

struct Update : Change {
  std::string id;
  static Fields<Update> fields() {
    return extend<Change, Update>({arg(&Update::id, "id", "The button's id, or its name")});
  }
};

std::string machine_id(const Context& context, const std::string& given, const Button& before) {
  if (trim(given).empty()) return {};
  if (std::ranges::find(before.machine_ids, given) != before.machine_ids.end()) return given;
  return context.machines({.machine = given}).one(given).id;
}

/// A button as a change would leave it.
struct Draft {
  Draft(const Context& context, const SavedButton& before, const Change& change) : button(before.button) {
    if (before.is_declared) context.begin().put(button);  // For its refusal.
    apply_given(change, button);
    context.secrets.reject_mask_overwrite("the button", to_json(before.button).str(), to_json(button).str());
    button.mcp_executable = false;
    if (change.run_as) button.run_as_user = user_named(*change.run_as);
    if (change.sudo_password) button.has_sudo_password = !change.sudo_password->empty();
    if (!trim(button.profile_id).empty() && button.profile_id != before.button.profile_id) {
      button.profile_id = context.catalog.find_profile(button.profile_id).profile.id;
    }
    for (std::string& id : button.machine_ids) id = machine_id(context, id, before.button);
    normalize(button);
    check_variable_renames(before.button, button);
    if (change.variables) check_variables_are_used();
    remove_rules_of_removed_variables(before.button);

    const JsonText request = json_array({before.button.name.empty() ? "" : button.id, to_json(change)});
    if (change.sudo_password) preview.role = Role::admin;
    if (change.mcp_executable == false) grant = "";
    if (change.mcp_executable == true) {
      const bool is_renamed = context.catalog.changes_identity(before.button, button);
      const Setting setting = Resolver(context).resolve({button, is_renamed ? "" : before.grant});
      grant = setting.fingerprint;
      if (!setting.is_granted) preview = grant_preview({{button, setting}}, request);
    }
    if (const auto owner = context.catalog.find_previous_tool_owner(button)) require_transfer_approval(*owner, request);
  }

  /// Tokens and rules refer to a published tool by name, so reusing the name redirects them to this button.
  void require_transfer_approval(const std::string& previous_owner, const JsonText& request) {
    if (preview.command.empty()) preview.command = button.command;
    preview.details = cat(button.tool_name, " was the button ", in_quotes(previous_owner),
                          ". Tokens and rules that name this tool will apply to the button ", in_quotes(button.name),
                          '.', preview.details.empty() ? "" : "\n\n", preview.details);
    preview.role = Role::admin;
    preview.needs_person = true;
    preview.identity = digest(json_array({preview.identity, request, behaviour_of(button), previous_owner}).str());
  }

  void remove_rules_of_removed_variables(const Button& before) {
    const std::vector<std::string> used = template_of(button).variables();
    for (const std::string& name : template_of(before).variables()) {
      if (!std::ranges::contains(used, name)) button.variables.erase(name);
    }
  }

  /// Rules under a misspelt name would leave the real variable unguarded.
  void check_variables_are_used() const {
    const std::vector<std::string> used = template_of(button).variables();
    for (const auto& [name, rules] : button.variables) {
      if (std::ranges::find(used, name) != used.end()) continue;
      throw Error(
          cat("variables has rules for ", name, ", but the command has no {{", name, "}}.", did_you_mean(name, used)));
    }
  }

  Button button;
  std::optional<std::string> grant;
  Preview preview;
};

SavedButton blank_button() { return {.button = {.id = new_id()}}; }

Button store(const Context& context, Edit& edit, const SavedButton& before, const Change& change, const Call& call) {
  const Draft draft(context, before, change);
  call.require_unchanged(draft.preview);
  const SavedButton saved = edit.put(draft.button, draft.grant);
  if (change.sudo_password) edit.set_password(password_name(saved.button), *change.sudo_password);
  return for_callers(Resolver(context).present(saved));
}

std::optional<std::string> advice(const Button& button, std::vector<std::string> notes) {
  if (is_free_shell(button, template_of(button))) {
    notes.emplace_back(
        "A variable stands as a program or a script, so only admins can run it, with approval. Giving the variable "
        "choices avoids that.");
  }
  if (!button.profile_id.empty() && !button.run_as_user.empty())
    notes.emplace_back("The profile's user replaces run_as.");
  return notes.empty() ? std::nullopt : std::optional(join(notes, " "));
}

Created<Button> create(const Context& context, const Change& change, const Call& call) {
  const SavedButton blank = blank_button();
  const Button button = context.edit([&](Edit& edit) { return store(context, edit, blank, change, call); });
  std::vector<std::string> notes;
  context.catalog.scan(keys::by_name(button.name), "", [&](const SavedButton& other) {
    if (other.button.id != button.id)
      notes.push_back(cat("The button ", other.button.id, " has the same name. Delete one if they are duplicates."));
    return notes.empty();
  });
  return {button, advice(button, notes)};
}

Updated<Button> update(const Context& context, const Update& change, const Call& call) {
  return context.edit([&](Edit& edit) -> Updated<Button> {
    const SavedButton before = context.catalog.find_button(change.id);
    const Button button = store(context, edit, before, change, call);
    std::vector<std::string> notes;
    if (!button.mcp_executable && !change.mcp_executable && Resolver(context).present(before).mcp_executable) {
      notes.emplace_back(
          "This changes how it runs or how it is identified, so it has lost mcp_executable. A person can grant it "
          "again.");
    }
    return {button, advice(button, notes)};
  });
}

Preview preview_deletion(const Button& button) {
  return {
      .command = cat("Delete the button ", in_quotes(button.name)), .details = button.command, .identity = button.id};
}

}  // namespace

void declare_button_changes(Plugin& plugin, const Context& context) {
  ToolBuilder<Change>(
      plugin.host(), "create_button",
      "Saves a command as a button. Look for a duplicate with list_buttons first. Put a cd or a sudo -u "
      "into a profile, not into the command. It runs only once a person has granted it.",
      requiring(Change::fields(), {"name", "command"}))
      .mutates()
      .rank(kRank)
      .unlimited_result()
      .preview([&context](const Change& change) { return Draft(context, blank_button(), change).preview; })
      .run([&context](const Change& change, Call& call) { return create(context, change, call); });

  plugin
      .tool<Update>("update_button",
                    "Changes the fields that are given; an empty value clears one. A new name, or a change that "
                    "affects how it runs, withdraws mcp_executable.")
      .mutates()
      .rank(kRank)
      .unlimited_result()
      .preview([&context](const Update& change) {
        return Draft(context, context.catalog.find_button(change.id), change).preview;
      })
      .run([&context](const Update& change, Call& call) { return update(context, change, call); });

  plugin.tool<Subject>("delete_button", "Deletes a button for good.")
      .destructive()
      .rank(kRank)
      .preview([&context](const Subject& subject) {
        const SavedButton saved = context.catalog.find_button(subject.id);
        context.begin().remove(saved);  // Nobody is asked to approve what would be refused.
        return preview_deletion(saved.button);
      })
      .run([&context](const Subject& subject, Call& call) {
        return context.edit([&](Edit& edit) {
          const SavedButton saved = context.catalog.find_button(subject.id);
          call.require_unchanged(preview_deletion(saved.button));
          edit.remove(saved);
          return Deleted{saved.button.id, saved.button.name};
        });
      });
}

}  // namespace toolhost::buttons
