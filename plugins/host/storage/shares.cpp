// Samba. toolhost's shares live in a file of their own, so all that smb.conf ever gains is one include.
#include <algorithm>
#include <toolhost/quote.hpp>

#include "areas.hpp"
#include "files/disk.hpp"
#include "files/replacement.hpp"

namespace toolhost::host {
namespace {

constexpr const char* kMainFile = "/etc/samba/smb.conf";
constexpr const char* kOwnFile = "/etc/samba/toolhost.conf";
constexpr const char* kOwnFileNotice = "# toolhost writes this file.";

/// Takes $main and $own with their digests, and $include_text. The new text of $own is its input. The programs and
/// their arguments are those of the sudo rules in docs/host.md.
constexpr const char* kSaveSequence = R"sh(
check_unchanged() { has_digest "$main" $main_digest && has_digest "$own" $own_digest || exit_modified; }
exec 4<"${own%/*}"; lock_descriptor 4
check_unchanged
cat | start dd status=none conv=fsync "of=$own.new" || exit
(start chmod 644 "$own.new") || exit
check_unchanged
(start mv "$own.new" "$own") || exit
[ -z "$include_text" ] || printf %s "$include_text" | start dd status=none conv=notrunc,fsync oflag=append "of=$main"
)sh";

using Keys = std::map<std::string, std::string>;
using Sections = std::map<std::string, Keys>;

struct Share : OnMachine {
  std::string name;
  std::optional<std::string> path, comment;
  std::optional<bool> read_only, guests, browseable;
  std::optional<Words> users;
};

struct Login : OnMachine {
  std::string name, password;
};

struct Listed {
  static constexpr const char* kPlural = "shares";
  std::string name;
  MaybeText path, comment;
  bool read_only = false, guests = false, browseable = false;
  Words users;
  bool managed = false;

  static Fields<Listed> fields() {
    return {arg(&Listed::name, "name", "The share's name"),
            arg(&Listed::path, "path", "The shared folder"),
            arg(&Listed::comment, "comment", "Shown to those who browse"),
            arg(&Listed::read_only, "read_only", "Whether it refuses writes"),
            arg(&Listed::guests, "guests", "Whether it lets anyone in, without a password"),
            arg(&Listed::browseable, "browseable", "Whether it is listed"),
            arg(&Listed::users, "users", "Only these users and @groups; if empty, all share users"),
            arg(&Listed::managed, "managed", "Whether toolhost made it, and so can change it")};
  }
};

struct Logins : Page<std::string> {
  using Page::Page;

  static Fields<Logins> fields() { return fields_with<Logins>("users", {}); }
};

/// Samba reads a key in any letter case, without its spaces, and under several names.
std::string meaning_of(std::string_view key) {
  static const Keys synonyms{{"writable", "readonly"}, {"writeable", "readonly"},   {"writeok", "readonly"},
                             {"public", "guestok"},    {"browsable", "browseable"}, {"directory", "path"}};
  const std::string plain = join(words_of(lower_case(key)), "");
  return synonyms.contains(plain) ? synonyms.at(plain) : plain;
}

/// Drops the key's other spellings, one of which could win.
void set_key(Keys& keys, const std::string& key, std::string_view value) {
  std::erase_if(keys, [&](const auto& one) { return meaning_of(one.first) == meaning_of(key); });
  keys[key] = value;
}

/// The comment lines above a section's header, whose key is "", or above one of its keys: by section and meaning_of().
using Comments = std::map<std::pair<std::string, std::string>, std::string>;

/// Comments after the last key go under an empty section name.
Sections sections_in(const std::string& text, Comments* comments = nullptr) {
  Sections sections;
  std::string section;
  std::string comment;
  const auto attach_comment = [&](const std::string& name, const std::string& key) {
    if (comments != nullptr && !comment.empty()) (*comments)[{name, key}] += comment;
    comment.clear();
  };
  const std::string joined = replace_all(replace_all(without_byte_order_mark(text), "\r\n", "\n"), "\\\n", "");
  for (const std::string& raw : cells_of(joined, '\n')) {
    const std::string_view line = trim(raw);
    if (line.starts_with('[')) {
      section = line.substr(1, line.rfind(']') - 1);
      sections.try_emplace(section);
      attach_comment(section, "");
    } else if (line.starts_with('#') || line.starts_with(';')) {
      if (!line.starts_with(kOwnFileNotice)) comment += raw + '\n';
    } else if (!sections.empty()) {
      for (const auto& [key, value] : pairs_in(line)) {
        set_key(sections[section], key, value);
        attach_comment(section, meaning_of(key));
      }
    }
  }
  attach_comment("", "");
  return sections;
}

std::string text_of(const Sections& sections, const Comments& comments = {}) {
  const auto get_comment = [&](const std::string& name, const std::string& key) {
    const auto entry = comments.find({name, key});
    return entry != comments.end() ? entry->second : "";
  };
  std::string text = cat(kOwnFileNotice, " Keys and comments that you add to a share are kept.\n");
  for (const auto& [name, keys] : sections) {
    text += cat('\n', get_comment(name, ""), '[', name, "]\n");
    for (const auto& [key, value] : keys)
      text += cat(get_comment(name, meaning_of(key)), "   ", key, " = ", value, '\n');
  }
  return text + get_comment("", "");
}

/// Samba's names have no letter case. Empty if there is no such share.
std::string name_among(const Sections& sections, const std::string& name) {
  const auto found =
      std::ranges::find_if(sections, [&](const auto& one) { return lower_case(one.first) == lower_case(name); });
  return found != sections.end() ? found->first : "";
}

struct Samba {
  explicit Samba(const Target& machine)
      : target(machine), in_force(sections_in(target.output({{"testparm", "-s", kMainFile}}))) {
    const std::string text = cat(kPrintFileFunction, R"(print_file "$1"; print_file "$2")");
    const Words files = cells_of(target.output(script("read Samba's config", text, {kMainFile, kOwnFile})), '\n', 2);
    main_bytes = parse_printed_file(files[0]).value_or("");
    own_bytes = parse_printed_file(files[1]).value_or("");
    own = sections_in(to_utf8(own_bytes), &own_comments);
    for (const std::string& line : cells_of(to_utf8(main_bytes), '\n')) {
      const Keys pair = pairs_in(line);
      const bool is_ours =
          !pair.empty() && meaning_of(pair.begin()->first) == "include" && pair.begin()->second == kOwnFile;
      is_included = is_included || is_ours;
      if (!is_ours) users_part += line + '\n';
    }
  }

  std::string own_share(const std::string& name) const {
    if (std::string found = name_among(own, name); !found.empty()) return found;
    if (name_among(in_force, name).empty())
      throw Error(cat("There is no share \"", abridge(name, 80), "\". See list_shares."));
    throw Error(cat("The share ", name, " is the user's own, from ", kMainFile, ", and toolhost leaves it alone."));
  }

  /// What Samba would make of the whole config with `own` as it is now.
  Sections rehearse() const {
    Command check = script("testparm", R"(f=$(mktemp) || exit; trap 'rm -f "$f"' EXIT; cat >"$f" && testparm -s "$f")");
    check.input = cat(users_part, '\n', text_of(own));
    return sections_in(target.output(check));
  }

  Plan save(std::string action, std::string details) const {
    if (!is_utf8(own_bytes))
      throw Error(cat(kOwnFile, " is not UTF-8, so rewriting it would destroy characters. Save it as UTF-8 first."));
    const std::string include_text =
        is_included ? "" : cat("\n\n# The shares that toolhost manages.\n[global]\n   include = ", kOwnFile, '\n');
    Command command = as_root({"dd", "chmod", "mv"}, text_of(own, own_comments));
    command.label = cat("write ", kOwnFile);
    command.fine = get_conflict_exit_codes();
    command.sequence =
        cat(get_conflict_functions(), "main=", kMainFile, " main_digest=", get_content_digest(main_bytes),
            " own=", kOwnFile, " own_digest=", get_content_digest(own_bytes),
            " include_text=", quote_posix(include_text), kSaveSequence);
    Plan plan{.action = std::move(action), .details = std::move(details)};
    if (!is_included) plan.details += cat("\nAt its end, ", kMainFile, " gains: include = ", kOwnFile);
    plan.then = [&machine = target, command](Done& done) {
      throw_on_conflict(machine.run(command), kOwnFile);
      if (machine.attempt(as_root({"smbcontrol", "smbd", "reload-config"})).succeeded()) return;
      done.add_note("It is saved, but smbd does not answer. Start it with start_service.");
    };
    return plan;
  }

  const Target& target;
  Sections in_force, own;
  Comments own_comments;
  std::string main_bytes, own_bytes, users_part;
  bool is_included = false;
};

/// Samba reads % as a variable, and a final backslash joins the next line.
std::string plain_value(std::string_view name, const std::string& value) {
  return checked(name, value, R"([^\pC\p{Zl}\p{Zp}%\\"]*)", "one line of text without %, \" or \\");
}

void require_users(const Target& target, const Words& users) {
  for (const std::string& user : users) {
    checked("users", user, R"(@?\w[\w.-]{0,31})", "a user's name, or @group");
    const bool is_group = user.starts_with('@');
    const std::string name = user.substr(is_group ? 1 : 0);
    if (target.attempt({{"getent", is_group ? "group" : "passwd", name}}).succeeded()) continue;
    const char* kind = is_group ? "group" : "user";
    throw Error(
        cat("users: there is no ", kind, ' ', name, ". See list_system_", kind, "s and create_system_", kind, '.'));
  }
}

Words users_in(const std::string& list) {
  Words users = captures(list, R"(((?:"[^"]*"|[^\s,"])+))");
  for (std::string& user : users) std::erase(user, '"');
  return users;
}

/// Samba writes with each user's own rights, whatever the share allows. `keys` are as testparm gives them.
std::string note_on_writing(const Target& target, Keys keys) {
  if (keys["read only"] != "No" || keys.contains("force user") || keys.contains("force group")) return "";
  const char* text = R"(stat -c '%a %U %G' -- "$1" && ls -ld -- "$1" | cut -c 11)";
  const Words facts = words_of(target.attempt(script("look at the folder", text, {keys["path"]})).out, 4);
  const int64_t mode = leading_number(facts[0], 8);
  if (facts[0].empty() || facts[3] == "+" || (mode & S_IWOTH) != 0) return "";  // An access list may allow more.
  const auto may_write = [&](const std::string& user) {
    if (user == facts[1]) return (mode & S_IWUSR) != 0;
    return (mode & S_IWGRP) != 0 &&
           (user == '@' + facts[2] || has(words_of(target.attempt({{"id", "-Gn", "--", user}}).out), facts[2]));
  };
  Words barred = users_in(keys["valid users"]);
  if (barred.empty()) barred.emplace_back((mode & S_IWGRP) != 0 ? "users outside its group" : "anyone but its owner");
  std::erase_if(barred, may_write);
  if (barred.empty()) return "";
  return cat("The share is writable, but ", keys["path"], " (owner ", facts[1], ", group ", facts[2], ", mode ",
             facts[0], ") does not let ", join(barred, ", "),
             " write. Change its group and mode with set_permissions.");
}

Plan plan_share(const Share& in, Samba& samba, const std::string& name, const char* verb) {
  Keys& keys = samba.own[name];
  const std::string old_section = text_of({{name, keys}});
  if (in.path) {
    const Spot folder = Disk(samba.target).locate(*in.path);
    if (!folder.exists()) throw Error(cat(folder.path, " does not exist. Make it with make_folder."));
    if (!folder.as_folder().hidden.empty())
      throw Error(cat(folder.path, " holds toolhost's own files. Share a folder inside it."));
    set_key(keys, "path", plain_value("path", folder.path));
  }
  if (in.comment) set_key(keys, "comment", trim(plain_value("comment", *in.comment)));
  for (const auto& [key, flag] :
       {std::pair("read only", in.read_only), {"guest ok", in.guests}, {"browseable", in.browseable}}) {
    if (flag) set_key(keys, key, *flag ? "yes" : "no");
  }
  if (in.users) {
    require_users(samba.target, *in.users);
    set_key(keys, "valid users", join(*in.users, " "));
  }
  Sections rehearsed = samba.rehearse();
  if (in.path && rehearsed[name]["path"] != keys["path"]) {
    throw Error(cat("Samba would not read the path ", keys["path"], " as it is written. Rename the folder."));
  }
  const std::string section = text_of({{name, keys}});
  samba.target.context.secrets.reject_mask_overwrite("the share " + name, old_section, section);
  Plan plan = samba.save(cat(verb, " the share ", name), section.substr(section.find('[')));
  rehearsed[name].merge(rehearsed["global"]);
  plan.note = note_on_writing(samba.target, rehearsed[name]);
  return plan;
}

Plan create_share(const Share& in, const Target& target) {
  checked("name", in.name, R"([\pL\pN]( ?[\pL\pN_.-])*\$?)", "letters, digits, '_', '.', '-' and single spaces");
  if (has({"global", "globals", "homes", "printers", "ipc$"}, lower_case(in.name))) {
    throw Error(cat("name: \"", in.name, "\" means something else to Samba. Choose another."));
  }
  if (!in.path) throw Error("path: name the folder to share.");
  Samba samba(target);
  if (!name_among(samba.in_force, in.name).empty() || !name_among(samba.own, in.name).empty()) {
    throw Error(cat("The share ", in.name, " exists already. See update_share."));
  }
  samba.own[in.name] = {{"read only", "yes"}, {"guest ok", "no"}};
  return plan_share(in, samba, in.name, "Create");
}

Plan update_share(const Share& in, const Target& target) {
  Samba samba(target);
  return plan_share(in, samba, samba.own_share(in.name), "Change");
}

Plan remove_share(const Share& in, const Target& target) {
  Samba samba(target);
  const std::string name = samba.own_share(in.name);
  const std::string path = samba.in_force[name]["path"];
  samba.own.erase(name);
  samba.rehearse();
  return samba.save("Remove the share " + name, cat("The files in ", path, " stay."));
}

/// Samba drops the quotes around a value, though testparm shows them.
MaybeText unquoted(const std::string& value) {
  return if_any(matches(value, R"("[^"]*")") ? value.substr(1, value.size() - 2) : value);
}

Page<Listed> list_shares(const Paged& in, const Target& target) {
  Samba samba(target);
  Page<Listed> page(in);
  for (auto& [name, keys] : samba.in_force) {
    if (name == "global") continue;
    Keys all = keys;
    all.insert(samba.in_force["global"].begin(), samba.in_force["global"].end());  // testparm leaves defaults out.
    page.add({name, unquoted(all["path"]), unquoted(all["comment"]), all["read only"] != "No", all["guest ok"] == "Yes",
              all["browseable"] != "No", users_in(all["valid users"]), !name_among(samba.own, name).empty()});
  }
  return page;
}

Words share_logins(const Target& target) {
  return captures(target.output(as_root({"pdbedit", "-L"})), R"((?m)^([^:\n]+):.*)");
}

Logins list_share_users(const Paged& in, const Target& target) {
  Logins page(in);
  for (const std::string& name : share_logins(target)) page.add(name);
  return page;
}

Plan set_share_user(const Login& in, const Target& target) {
  if (!matches(in.password, R"(\PC+)")) throw Error("password: expected one line of text.");
  return {.steps = {as_root({"smbpasswd", "-s", "-a", account_of(target, in.name).name},
                            cat(in.password, '\n', in.password, '\n'))}};
}

Plan remove_share_user(const Login& in, const Target& /*target*/) {
  return {.steps = {share_login_removal(account_name("name", in.name))}};
}

}  // namespace

bool has_share_login(const Target& target, const std::string& name) {
  return target.attempt(script("look for Samba", "command -v pdbedit >/dev/null || exit 1")).succeeded() &&
         has(share_logins(target), name);
}

// Unlike smbpasswd, pdbedit also removes a login whose system user is gone.
Command share_login_removal(const std::string& name) { return as_root({"pdbedit", "-x", "-u", name}); }

void declare_shares(const Tools& tools) {
  const Arg<Share> name = arg(&Share::name, "name", "The share's name").length(1, 80);
  const Fields<Share> share{name,
                            arg(&Share::path, "path", "The folder to share, within the machine's roots"),
                            arg(&Share::comment, "comment", "Shown to those who browse").length(0, 250),
                            arg(&Share::read_only, "read_only", "A new share is read-only unless this is false"),
                            arg(&Share::guests, "guests", "Lets anyone in, without a password"),
                            arg(&Share::browseable, "browseable", "Whether it is listed"),
                            arg(&Share::users, "users", "Only these users and @groups; if empty, all share users")};
  tools.look({"list_shares", "Lists Samba's shares. Those marked as managed can be changed here."}, list_shares);
  tools.destroy({.name = "create_share",
                 .description = "Shares a folder through Samba. Its users need set_share_user.",
                 .edits = true},
                create_share, share);
  tools.destroy(
      {.name = "update_share", .description = "Changes a Samba share. What is left out stays.", .edits = true},
      update_share, share);
  tools.destroy({.name = "remove_share", .description = "Removes a Samba share. Its files stay.", .edits = true},
                remove_share, {name});

  const Arg<Login> user = arg(&Login::name, "name", "A system user");
  tools.look({"list_share_users", "Lists the users who can log in to Samba.", Role::operator_}, list_share_users);
  tools.destroy({"set_share_user", "Lets a system user log in to Samba, or changes their Samba password."},
                set_share_user, {user, arg(&Login::password, "password", "For Samba alone").length(1, 127).secret()});
  tools.destroy({"remove_share_user", "Takes a user's Samba login away. The system user stays."}, remove_share_user,
                {user});
}

}  // namespace toolhost::host
