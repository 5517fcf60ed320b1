#include "run/grants.hpp"

#include "catalog/names.hpp"
#include "catalog/rules.hpp"

namespace toolhost::buttons {
namespace {

/// The first half of a fingerprint. The second is the machines'.
std::string own_fingerprint(const Button& button, const std::optional<SavedProfile>& saved) {
  JsonText parts = json_array({behaviour_of(button), button.mcp_executable});
  if (saved) {
    const Profile& profile = saved->profile;
    parts.push(
        json_array({profile.id, saved->revision, profile.run_as_user, profile.working_dir, profile.has_sudo_password}));
  }
  return digest(parts.str());
}

/// The config file can grant only what it alone defines, since a tool can change a stored profile or machine.
bool is_granted_by_file(const SavedButton& saved, const std::optional<SavedProfile>& profile,
                        const std::vector<Machine>& targets = {}) {
  const auto is_declared = [](const Machine& target) { return target.id.empty() || target.id.starts_with("config:"); };
  return saved.is_declared && saved.button.mcp_executable && (!profile || profile->is_declared) &&
         std::ranges::all_of(targets, is_declared);
}

std::string describe_grant(const Button& button, const Setting& setting) {
  const std::string targets = describe_targets(setting.targets);
  std::string text = cat(describe_setting(button, setting), "\non: ", targets.empty() ? "this machine" : targets,
                         "\nmode: ", mode_of(button),
                         button.confirm_before_run ? ", confirmed each time" : ", with no further question");
  if (!button.category.empty()) text += cat("\ncategory: ", button.category);
  if (button.hide_label) text += cat("\nshown without its name, as the icon ", button.icon_name);
  if (button.timeout > 0) text += cat("\ntimeout: ", button.timeout, " s");
  if (!button.variables.empty()) text += cat("\nvariables: ", to_json(button.variables).str());
  if (!button.tool_name.empty()) text += cat("\npublished as: ", button.tool_name);
  const auto is_free_on = [&](const Machine& target) {
    return is_free_shell(button, template_of(button, shell_of(target)));
  };
  if (std::ranges::any_of(setting.targets, is_free_on))
    text += "\nA variable stands as a program or a script, so this is a free shell for admins.";
  return text;
}

}  // namespace

std::optional<SavedProfile> Resolver::profile_of(const SavedButton& saved) const {
  const std::string& id = saved.button.profile_id;
  if (id.empty()) return std::nullopt;
  if (saved.is_declared) return context_.catalog.find_profile(id);
  if (auto profile = context_.catalog.profile(id)) return profile;
  throw Error(cat("The button ", in_quotes(saved.button.name), " cannot run: its profile ", id,
                  " no longer exists. Give it another profile_id, or none, with update_button."));
}

const Machine& Resolver::machine(const SavedButton& saved, const std::string& id) {
  const auto gone = [&](std::string_view reason) {
    return Error(cat("The button ", in_quotes(saved.button.name), " cannot run: its machine ", id, " is not there. ",
                     reason, "Give the button other machine_ids."));
  };
  auto known = machines_.find(id);
  if (known == machines_.end()) {
    Machines::Reply found;
    try {
      found = context_.machines({.machine = id, .addresses = true});
    } catch (const Error& error) {
      throw gone(cat(error.what(), ' '));
    }
    if (found.is_group || found.machines.size() != 1) throw gone("That is a group. ");
    known = machines_.emplace(id, found.machines[0]).first;
  }
  // Only the config file may go by name. Otherwise a new machine, named like a deleted one's id, would stand in for it.
  if (known->second.id != id && !saved.is_declared) throw gone("");
  return known->second;
}

Setting Resolver::resolve(const SavedButton& saved) {
  const Button& button = saved.button;
  const std::optional<SavedProfile> profile = profile_of(saved);
  Setting setting;
  setting.user = profile ? profile->profile.run_as_user : button.run_as_user;
  if (profile) setting.directory = profile->profile.working_dir;
  if (profile) setting.profile_id = profile->profile.id;
  if (profile && profile->profile.has_sudo_password) setting.password_name = password_name(profile->profile);
  if (button.has_sudo_password) setting.password_name = password_name(button);

  const Machine local{.name = "local", .os = "linux"};
  JsonText places = json_array();
  for (const std::string& id : button.machine_ids) {
    const Machine& target = setting.targets.emplace_back(id.empty() ? local : machine(saved, id));
    places.push(
        json_array({target.id, target.host, target.port, target.user, target.os, target.address, target.revision}));
  }
  if (setting.targets.empty()) setting.targets.push_back(local);
  setting.fingerprint = own_fingerprint(button, profile) + digest(places.str());
  setting.is_granted = saved.grant == setting.fingerprint || is_granted_by_file(saved, profile, setting.targets);
  return setting;
}

bool Resolver::seems_granted(const SavedButton& saved) const try {
  if (saved.grant.empty() && !saved.button.mcp_executable) return false;
  const std::optional<SavedProfile> profile = profile_of(saved);
  return saved.grant.starts_with(own_fingerprint(saved.button, profile)) || is_granted_by_file(saved, profile);
} catch (const Error&) {
  return false;
}

Button Resolver::present(const SavedButton& saved) {
  Button button = saved.button;
  try {
    if (!saved.is_declared && !seems_granted(saved)) return button;
    const Setting setting = resolve(saved);
    button.mcp_executable = setting.is_granted;
    // The config file may give names in place of ids.
    button.profile_id = setting.profile_id;
    for (size_t i = 0; i < button.machine_ids.size(); ++i) button.machine_ids[i] = setting.targets[i].id;
  } catch (const Error&) {
    button.mcp_executable = false;
  }
  return button;
}

Shell shell_of(const Machine& target) { return target.os == "windows" ? Shell::powershell : Shell::posix; }

std::string describe_targets(const std::vector<Machine>& targets) {
  if (targets.size() == 1 && targets[0].id.empty()) return {};
  std::vector<std::string> named;
  for (const Machine& target : targets)
    named.push_back(target.id.empty() ? "this machine" : Machines::Reply{{target}}.target());
  return join(named, ", ");
}

std::string describe_setting(const Button& button, const Setting& setting) {
  return cat("button: ", button.name, setting.user.empty() ? "" : cat("\nas: ", setting.user),
             setting.password_name.empty() ? "" : "\nwith a stored sudo password",
             setting.directory.empty() ? "" : cat("\nin: ", JsonText(setting.directory).str()));
}

Preview grant_preview(const std::vector<std::pair<Button, Setting>>& buttons, const JsonText& request) {
  std::vector<std::string> commands;
  std::vector<std::string> details{"This grants mcp_executable: operators may then run it until it is changed."};
  JsonText identity = json_array({request});
  for (const auto& [button, setting] : buttons) {
    commands.push_back(buttons.size() == 1 ? button.command : cat("# ", button.name, '\n', button.command));
    details.push_back(describe_grant(button, setting));
    identity.push(setting.fingerprint).push(json_array({button.name, button.category}));
  }
  return {.command = join(commands, "\n"),
          .target = buttons.size() == 1 ? describe_targets(buttons[0].second.targets) : "",
          .details = join(details, "\n\n"),
          .role = Role::admin,
          .needs_person = true,
          .identity = digest(identity.str())};
}

}  // namespace toolhost::buttons
