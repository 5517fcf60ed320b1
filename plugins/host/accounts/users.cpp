// System users and groups.
#include "areas.hpp"

namespace toolhost::host {
namespace {

struct Listing : Paged {
  bool all = false;
};

struct User : OnMachine {
  std::string name;
  std::optional<std::string> comment, shell, password;
  Words groups, remove_groups;
  bool system = false, locked = true, remove_home = false;
};

struct Group : OnMachine {
  std::string name, new_name;
  Words add_members, remove_members;
};

struct ListedUser {
  static constexpr const char* kPlural = "users";
  std::string name;
  int64_t uid = 0;
  MaybeText comment;
  std::string home, shell;
  Words groups;
  std::optional<bool> password_locked;

  static Fields<ListedUser> fields() {
    return {arg(&ListedUser::name, "name", "Their login name"),
            arg(&ListedUser::uid, "uid", "Their number"),
            arg(&ListedUser::comment, "comment", "Their full name, or what the account is for"),
            arg(&ListedUser::home, "home", "Their home folder"),
            arg(&ListedUser::shell, "shell", "Their login shell"),
            arg(&ListedUser::groups, "groups", "Beside their primary one"),
            arg(&ListedUser::password_locked, "password_locked",
                "Whether no password logs in; absent without root's rights")};
  }
};

struct ListedGroup {
  static constexpr const char* kPlural = "groups";
  std::string name;
  int64_t gid = 0;
  Words members;

  static Fields<ListedGroup> fields() {
    return {arg(&ListedGroup::name, "name", "The group's name"), arg(&ListedGroup::gid, "gid", "Its number"),
            arg(&ListedGroup::members, "members", "Beside those whose primary group it is")};
  }
};

bool is_for_people(const std::string& id) { return id == "0" || (leading_number(id) >= 1000 && id != "65534"); }

std::vector<Words> entries(const Target& target, const Words& query) {
  std::vector<Words> rows;
  for (const std::string& line : cells_of(target.output({.argv = Words{"getent"} + query, .fine = {2}}), '\n')) {
    rows.push_back(cells_of(line, ':', 7));
  }
  return rows;
}

Page<ListedUser> list_users(const Listing& in, const Target& target) {
  std::map<std::string, Words> groups_of;
  for (const Words& group : entries(target, {"group"})) {
    for (const std::string& member : cells_of(group[3], ',')) groups_of[member].push_back(group[0]);
  }
  std::map<std::string, std::optional<bool>> locked;
  try {
    for (const std::string& line : cells_of(target.output(as_root({"passwd", "--status", "--all"})), '\n')) {
      locked[words_of(line, 2)[0]] = words_of(line, 2)[1].starts_with('L');
    }
  } catch (const Error&) {  // Only root can tell, and the list is of use without it.
  }
  Page<ListedUser> page(in);
  for (const Words& user : entries(target, {"passwd"})) {
    if (!in.all && !is_for_people(user[2])) continue;
    page.add(
        {user[0], leading_number(user[2]), if_any(user[4]), user[5], user[6], groups_of[user[0]], locked[user[0]]});
  }
  return page;
}

Page<ListedGroup> list_groups(const Listing& in, const Target& target) {
  Page<ListedGroup> page(in);
  for (const Words& group : entries(target, {"group"})) {
    if (!in.all && !is_for_people(group[2]) && group[3].empty()) continue;
    page.add({group[0], leading_number(group[2]), cells_of(group[3], ',')});
  }
  return page;
}

std::string group_list(const Words& groups) {
  for (const std::string& group : groups) account_name("groups", group);
  return join(groups, ",");
}

/// What useradd and usermod have in common.
Words options_for(const User& in) {
  Words options;
  if (in.comment)
    options.push_back("--comment=" + checked("comment", *in.comment, R"([^\pC:]*)", "one line without ':'"));
  if (in.shell)
    options.push_back("--shell=" + checked("shell", *in.shell, R"(/[\w/.+-]+)", "a full path, such as /bin/bash"));
  if (!in.groups.empty()) options.push_back("--groups=" + group_list(in.groups));
  return options;
}

void add_password(Plan& plan, const User& in, const std::string& name) {
  if (!in.password) return;
  if (!matches(*in.password, R"(\PC+)")) throw Error("password: expected one line of text.");
  plan.steps.push_back(as_root({"chpasswd"}, cat(name, ':', *in.password, '\n')));
  plan.details = cat("chpasswd sets the password of ", name, '.');
}

Plan create_user(const User& in, const Target& target) {
  const std::string name = account_name("name", in.name);
  if (!entries(target, {"passwd", name}).empty())
    throw Error(cat("The user ", name, " exists already. Change it with update_system_user."));
  const Words kind =
      in.system ? Words{"--system", "--shell=/usr/sbin/nologin"} : Words{"--create-home", "--shell=/bin/bash"};
  Plan plan{.steps = {as_root(Words{"useradd", "--user-group"} + kind + options_for(in) + Words{name})}};
  add_password(plan, in, name);
  if (has_share_login(target, name)) {
    plan.steps.insert(plan.steps.begin(), share_login_removal(name));
    plan.details = trim(cat("The Samba login that an earlier ", name, " left behind is removed.\n", plan.details));
  }
  return plan;
}

Plan update_user(const User& in, const Target& target) {
  const Account account = account_of(target, in.name);
  const std::string& name = account.name;
  if (in.comment) target.context.secrets.reject_mask_overwrite("the comment of " + name, account.comment, *in.comment);
  Plan plan;
  if (const Words options = options_for(in); !options.empty()) {
    plan.steps.push_back(
        as_root(Words{"usermod"} + options + (in.groups.empty() ? Words{name} : Words{"--append", name})));
  }
  for (const std::string& group : in.remove_groups) {
    plan.steps.push_back(as_root({"gpasswd", "--delete", name, account_name("remove_groups", group)}));
  }
  add_password(plan, in, name);
  if (plan.steps.empty()) throw Error("Say what to change: comment, shell, password, groups or remove_groups.");
  return plan;
}

Account dispensable(const Target& target, const std::string& name) {
  Account account = account_of(target, name);
  if (account.uid != "0" && account.uid != trim(target.output({{"id", "-u"}}))) return account;
  throw Error(cat(account.name, " is root, or the account that toolhost uses there. That would shut the way in."));
}

Plan lock_user(const User& in, const Target& target) {
  const std::string name = (in.locked ? dispensable(target, in.name) : account_of(target, in.name)).name;
  // A locked password alone would still let a key in.
  Plan plan{.steps = {as_root(in.locked ? Words{"usermod", "--lock", "--expiredate=1", name}
                                        : Words{"usermod", "--unlock", "--expiredate=", name})}};
  if (has_share_login(target, name)) {
    plan.steps.push_back(as_root({"smbpasswd", in.locked ? "-d" : "-e", name}));
    plan.details = cat("Their Samba login is ", in.locked ? "disabled" : "enabled", " too.");
  }
  return plan;
}

Plan delete_user(const User& in, const Target& target) {
  const Account account = dispensable(target, in.name);
  if (in.remove_home && !account.home.starts_with("/home/")) {
    throw Error(
        cat("The home of ", account.name, " is ", account.home, ", which is not under /home. Leave remove_home out."));
  }
  Plan plan{
      .steps = {as_root(in.remove_home ? Words{"userdel", "--remove", account.name} : Words{"userdel", account.name})},
      .details = cat(account.home, in.remove_home ? " is deleted for good." : " stays.")};
  if (has_share_login(target, account.name)) {
    plan.steps.insert(plan.steps.begin(), share_login_removal(account.name));
    plan.details += " Their Samba login is removed.";
  }
  return plan;
}

Plan with_members(Plan plan, const Group& in, const Target& target) {
  for (const auto& [option, users] : {std::pair("--add", in.add_members), {"--delete", in.remove_members}}) {
    for (const std::string& user : users) {
      plan.steps.push_back(as_root({"gpasswd", option, account_of(target, user).name, account_name("name", in.name)}));
    }
  }
  return plan;
}

Plan create_group(const Group& in, const Target& target) {
  return with_members({.steps = {as_root({"groupadd", account_name("name", in.name)})}}, in, target);
}

Plan update_group(const Group& in, const Target& target) {
  Plan plan = with_members({}, in, target);
  if (!in.new_name.empty()) {
    plan.steps.push_back(
        as_root({"groupmod", "--new-name", account_name("new_name", in.new_name), account_name("name", in.name)}));
  }
  if (plan.steps.empty()) throw Error("Say what to change: add_members, remove_members or new_name.");
  return plan;
}

Plan delete_group(const Group& in, const Target& /*target*/) {
  return {.steps = {as_root({"groupdel", account_name("name", in.name)})}};
}

}  // namespace

std::string account_name(std::string_view argument, const std::string& given) {
  return checked(argument, given, R"([A-Za-z_][\w.-]{0,31}\$?)",
                 "a name of up to 32 letters, digits, '_', '.' and '-'");
}

Account account_of(const Target& target, const std::string& name) {
  const std::vector<Words> found = entries(target, {"passwd", account_name("name", name)});
  if (found.empty()) throw Error(cat("There is no user ", name, ". See list_system_users and create_system_user."));
  return {found[0][0], found[0][2], found[0][3], found[0][4], found[0][5], found[0][6]};
}

void declare_accounts(const Tools& tools) {
  const Fields<Listing> listing{arg(&Listing::all, "all", "Those of system services too").optional()};
  tools.look({"list_system_users", "Lists a machine's users, with their homes, shells and groups.", Role::operator_},
             list_users, listing);
  tools.look({"list_system_groups", "Lists a machine's groups, with their members.", Role::operator_}, list_groups,
             listing);

  const Arg<User> name = arg(&User::name, "name", "The user's login name");
  const Arg<User> comment =
      arg(&User::comment, "comment", "Their full name, or what the account is for").length(0, 200);
  const Arg<User> shell = arg(&User::shell, "shell", "Their login shell");
  const Arg<User> password = arg(&User::password, "password", "Without one, only keys log in").length(1, 200).secret();
  const Arg<User> groups = arg(&User::groups, "groups", "Groups to join").optional();
  tools.destroy({"create_system_user", "Creates a user on a machine, with a home folder and a group of their own."},
                create_user,
                {name, comment, shell, password, groups,
                 arg(&User::system, "system", "For a service: no home and no login").optional()});
  tools.destroy({"update_system_user", "Changes a user's comment, shell, password or groups."}, update_user,
                {name, comment, shell, password, groups,
                 arg(&User::remove_groups, "remove_groups", "Groups to leave").optional()});
  tools.destroy(
      {"lock_system_user", "Stops a user from logging in, by password, by key and to Samba, or lets them again."},
      lock_user, {name, arg(&User::locked, "locked", "false unlocks").optional()});
  tools.destroy(
      {"delete_system_user", "Deletes a user and their Samba login. Their files stay unless you say otherwise."},
      delete_user, {name, arg(&User::remove_home, "remove_home", "Delete their home folder for good").optional()});

  const Arg<Group> group = arg(&Group::name, "name", "The group's name");
  const Arg<Group> members = arg(&Group::add_members, "add_members", "Users to add").optional();
  tools.destroy({"create_system_group", "Creates a group on a machine."}, create_group, {group, members});
  tools.destroy({"update_system_group", "Changes a group's members or name."}, update_group,
                {group, members, arg(&Group::remove_members, "remove_members", "Users to remove").optional(),
                 arg(&Group::new_name, "new_name", "Its new name").optional()});
  tools.destroy({"delete_system_group", "Deletes a group."}, delete_group, {group});
}

}  // namespace toolhost::host
