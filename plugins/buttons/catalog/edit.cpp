#include "catalog/edit.hpp"

#include "catalog/names.hpp"
#include "catalog/rules.hpp"

namespace toolhost::buttons {
namespace {

void refuse_if_declared(bool is_declared, std::string_view name) {
  if (is_declared)
    throw Error(cat(in_quotes(name), " is declared in toolhost's config file. The owner can change it there."));
}

}  // namespace

Edit::Edit(const Catalog& catalog, Secrets secrets) : catalog_(catalog), secrets_(secrets) {
  if (const auto head = catalog.store().get(keys::kHead)) {
    revision_ = head->version;
    next_position_ = head->value.parse()["next_position"].integer().value_or(0);
  }
}

SavedButton Edit::put(Button button, const std::optional<std::string>& grant) {
  const std::optional<SavedButton> old = catalog_.button(button.id);
  if (old) refuse_if_declared(old->is_declared, old->button.name);
  if (button.position == Button::kAtTheEnd)
    button.position = old ? old->button.position : std::min(next_position_, kMaxNumber);
  button.mcp_executable = false;
  normalize(button);
  if (old && old->button.tool_name != button.tool_name) release_tool_name(old->button);
  claim_tool_name(button);
  next_position_ = std::max(next_position_, button.position + 1);

  const bool keeps_grant =
      old && behaviour_of(old->button) == behaviour_of(button) && !catalog_.changes_identity(old->button, button);
  SavedButton saved{std::move(button), grant.value_or(keeps_grant ? old->grant : "")};
  if (old) {
    for (const std::string& entry : keys::entries_of(old->button)) changes_[entry] = {};
    if (old->button.has_sudo_password && !saved.button.has_sudo_password) set_password(password_name(old->button), "");
  }
  for (const std::string& entry : keys::entries_of(saved.button)) changes_[entry] = json_object();
  changes_[keys::button(saved.button.id)] = to_json(saved);
  return saved;
}

void Edit::claim_tool_name(const Button& button) {
  if (button.tool_name.empty()) return;
  if (!tool_holders_) {
    tool_holders_.emplace();
    for (const SavedButton& saved : catalog_.buttons_in(keys::kPublished))
      tool_holders_->emplace(saved.button.tool_name, saved.button.id);
  }
  const std::string& holder = tool_holders_->emplace(button.tool_name, button.id).first->second;
  if (holder != button.id)
    throw Error(
        cat("The button ", holder, " is already published as ", button.tool_name, ". Choose another tool_name."));
  changes_[keys::released_tool(button.tool_name)] = {};
}

void Edit::release_tool_name(const Button& button) {
  if (button.tool_name.empty()) return;
  changes_[keys::released_tool(button.tool_name)] = json_object({{"id", button.id}, {"name", button.name}});
}

Profile Edit::put(Profile profile) {
  const std::optional<SavedProfile> old = catalog_.profile(profile.id);
  if (old) refuse_if_declared(old->is_declared, old->profile.name);
  normalize(profile);
  const auto behaviour = [](const Profile& of) {
    return std::tie(of.run_as_user, of.working_dir, of.has_sudo_password);
  };
  const bool runs_as_before = old && behaviour(old->profile) == behaviour(profile);
  if (old && old->profile.has_sudo_password && !profile.has_sudo_password) set_password(password_name(profile), "");
  changes_[keys::profile(profile.id)] = to_json(SavedProfile{profile, runs_as_before ? old->revision : revision_ + 1});
  return profile;
}

void Edit::put(const InstalledPack& pack) { changes_[keys::pack(pack.pack_id)] = to_json(pack); }

void Edit::put_values(const std::string& variable, const std::vector<std::string>& values) {
  check_saved_values(variable, values);
  changes_[keys::values(variable)] = values.empty() ? JsonText() : json_object({{"values", values}});
}

void Edit::set_grant(const SavedButton& saved, const std::string& grant) {
  if (!saved.is_declared) {
    put(saved.button, grant);
  } else {
    changes_[keys::declared_grant(saved.button.id)] = grant.empty() ? JsonText() : json_object({{"grant", grant}});
  }
}

void Edit::set_password(const std::string& name, const std::string& password) { passwords_[name] = password; }

void Edit::remove(const SavedButton& saved) {
  refuse_if_declared(saved.is_declared, saved.button.name);
  for (const std::string& entry : keys::entries_of(saved.button)) changes_[entry] = {};
  changes_[keys::button(saved.button.id)] = {};
  release_tool_name(saved.button);
  if (saved.button.has_sudo_password) set_password(password_name(saved.button), "");
}

void Edit::remove(const SavedProfile& saved) {
  refuse_if_declared(saved.is_declared, saved.profile.name);
  changes_[keys::profile(saved.profile.id)] = {};
  if (saved.profile.has_sudo_password) set_password(password_name(saved.profile), "");
}

bool Edit::commit() {
  // Sealed before the write and removed after it, so that no document ever lacks its password.
  for (const auto& [name, password] : passwords_) {
    if (!password.empty()) secrets_.set(name, password);
  }
  std::vector<Store::Change> changes{{keys::kHead, json_object({{"next_position", next_position_}}), revision_}};
  for (auto& [key, value] : changes_) changes.push_back({key, std::move(value)});
  if (!catalog_.store().write(changes)) return false;
  for (const auto& [name, password] : passwords_) {
    if (password.empty()) secrets_.remove(name);
  }
  return true;
}

}  // namespace toolhost::buttons
