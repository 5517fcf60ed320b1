#include <toolhost/extend.hpp>

#include "catalog/names.hpp"
#include "run/grants.hpp"
#include "tools/tools.hpp"

namespace toolhost::buttons {
namespace {

constexpr size_t kMaxNamesShown = 50;

struct ProfileChange {
  std::optional<std::string> name, run_as_user, working_dir, description, sudo_password;

  static Fields<ProfileChange> fields() {
    return {arg(&ProfileChange::name, "name", "Its name"),
            arg(&ProfileChange::run_as_user, "run_as_user",
                "Commands run as this user, through sudo. Empty for the login user"),
            arg(&ProfileChange::working_dir, "working_dir", "The folder that commands start in"),
            arg(&ProfileChange::description, "description", "What it is for"),
            arg(&ProfileChange::sudo_password, "sudo_password", "If sudo asks for one. It is sealed and never returned")
                .secret()};
  }
};

struct ProfileUpdate : ProfileChange {
  std::string id;

  static Fields<ProfileUpdate> fields() {
    return extend<ProfileChange, ProfileUpdate>({arg(&ProfileUpdate::id, "id", "The profile's id, or its name")});
  }
};

struct ProfileList {
  std::vector<Profile> profiles;
  std::optional<std::string> next_cursor;

  static Fields<ProfileList> fields() {
    return {arg(&ProfileList::profiles, "profiles", "By name"),
            arg(&ProfileList::next_cursor, "next_cursor", "Present if there are more")};
  }
};

ProfileList list(const Catalog& catalog, const PageRequest& request) {
  const auto key = [](const Profile& profile) { return cat(folded(profile.name), ' ', profile.id); };
  ProfileList list;
  for (SavedProfile& saved : catalog.profiles()) list.profiles.push_back(std::move(saved.profile));
  std::ranges::sort(list.profiles, {}, key);
  list.next_cursor = cut_to_page(list.profiles, request, key);
  return list;
}

Preview preview_change(const ProfileChange& change) {
  return {.role = change.sudo_password ? std::optional(Role::admin) : std::nullopt};
}

Profile store(Edit& edit, Profile profile, const ProfileChange& change) {
  apply_given(change, profile);
  if (change.run_as_user) profile.run_as_user = user_named(*change.run_as_user);
  if (change.sudo_password) {
    profile.has_sudo_password = !change.sudo_password->empty();
    edit.set_password(password_name(profile), *change.sudo_password);
  }
  return edit.put(profile);
}

std::vector<std::string> users_of(const Catalog& catalog, const Profile& profile) {
  std::vector<std::string> names = catalog.names_of_buttons([&](const Button& button) {
    return button.profile_id == profile.id || folded(button.profile_id) == folded(profile.name);
  });
  if (const size_t count = names.size(); count > kMaxNamesShown) {
    names.resize(kMaxNamesShown);
    names.push_back(cat("and ", count - kMaxNamesShown, " more"));
  }
  return names;
}

Created<Profile> create(const Context& context, const ProfileChange& change) {
  const Profile blank{.id = new_id()};
  Created<Profile> reply{context.edit([&](Edit& edit) { return store(edit, blank, change); })};
  for (const SavedProfile& saved : context.catalog.profiles()) {
    const Profile& other = saved.profile;
    if (other.id != blank.id && other.run_as_user == reply.item.run_as_user &&
        other.working_dir == reply.item.working_dir) {
      reply.note = cat("The profile ", in_quotes(other.name),
                       " has the same user and folder. Delete one if they are duplicates.");
    }
  }
  return reply;
}

Updated<Profile> update(const Context& context, const ProfileUpdate& change) {
  int64_t revision = 0;
  Updated<Profile> reply{context.edit([&](Edit& edit) {
    const SavedProfile before = context.catalog.find_profile(change.id);
    revision = before.revision;
    context.secrets.reject_mask_overwrite("the profile", to_json(before.profile).str(), to_json(change).str());
    return store(edit, before.profile, change);
  })};
  if (const auto now = context.catalog.profile(reply.item.id); now && now->revision == revision) return reply;
  if (const std::vector<std::string> users = users_of(context.catalog, reply.item); !users.empty()) {
    reply.note = cat("These buttons now run differently, so none has mcp_executable until a person grants it: ",
                     join(users, ", "), ".");
  }
  return reply;
}

Preview preview_deletion(const Context& context, const Subject& subject) {
  const SavedProfile saved = context.catalog.find_profile(subject.id);
  context.begin().remove(saved);  // Nobody is asked to approve what would be refused.
  const std::vector<std::string> users = users_of(context.catalog, saved.profile);
  return {
      .command = cat("Delete the profile ", in_quotes(saved.profile.name),
                     users.empty() ? "" : cat(". These buttons use it, and will stop running: ", join(users, ", "))),
      .identity = saved.profile.id};
}

Deleted remove(const Context& context, const Subject& subject, const Call& call) {
  return context.edit([&](Edit& edit) {
    const SavedProfile saved = context.catalog.find_profile(subject.id);
    call.require_unchanged({.identity = saved.profile.id});
    edit.remove(saved);
    Deleted reply{saved.profile.id, saved.profile.name};
    if (std::vector<std::string> users = users_of(context.catalog, saved.profile); !users.empty()) {
      reply.buttons = std::move(users);
      reply.note =
          "These buttons will not run until each has another profile_id, or none, and a person grants it again.";
    }
    return reply;
  });
}

}  // namespace

void declare_profile_tools(Plugin& plugin, const Context& context) {
  plugin.tool<PageRequest>("list_profiles", "Lists profiles: a user and a folder that buttons share.")
      .read_only()
      .rank(kRank)
      .unlimited_result()
      .run([&context](const PageRequest& request) { return list(context.catalog, request); });

  plugin.tool<Reference>("get_profile", "Shows one profile, found by id or name.")
      .read_only()
      .rank(kRank)
      .run([&context](const Reference& reference) {
        return context.catalog.find_profile(reference.text(), false).profile;
      });

  ToolBuilder<ProfileChange>(
      plugin.host(), "create_profile",
      "Saves a user and a folder for buttons to run with, in place of sudo -u and cd in their commands. "
      "Look for one with the same user and folder in list_profiles first.",
      requiring(ProfileChange::fields(), {"name"}))
      .mutates()
      .rank(kRank)
      .preview(preview_change)
      .run([&context](const ProfileChange& change) { return create(context, change); });

  plugin
      .tool<ProfileUpdate>(
          "update_profile",
          "Changes the fields that are given; an empty value clears one. Another user or folder withdraws "
          "mcp_executable from its buttons.")
      .mutates()
      .rank(kRank)
      .preview([](const ProfileUpdate& change) { return preview_change(change); })
      .run([&context](const ProfileUpdate& change) { return update(context, change); });

  plugin.tool<Subject>("delete_profile", "Deletes a profile for good. Buttons that use it stop running.")
      .destructive()
      .rank(kRank)
      .preview([&context](const Subject& subject) { return preview_deletion(context, subject); })
      .run([&context](const Subject& subject, Call& call) { return remove(context, subject, call); });
}

}  // namespace toolhost::buttons
