#include <algorithm>

#include "tools/tools.hpp"

namespace toolhost::ssh {
namespace {

using Text = std::optional<std::string>;

/// The arguments of create_machine and update_machine. What is absent stays as it is.
struct Changes {
  std::string id;
  Text name, host, user, icon_name, group, os, identity_file, jump, password, passphrase, sudo_password;
  std::optional<int> port;
  std::optional<std::vector<std::string>> roots;

  static Fields<Changes> common_fields() {
    return {
        arg(&Changes::name, "name", "What to call it"),
        arg(&Changes::host, "host", "A host name, an IP address, or an alias from the user's ssh config"),
        arg(&Changes::user, "user", "The account to log in as. Leave it out only if the ssh config has it"),
        arg(&Changes::port, "port", "The port of its sshd: 22, unless the ssh config has another").range(1, 65535),
        arg(&Changes::icon_name, "icon_name", "Its icon; pc-display by default"),
        arg(&Changes::group, "group", "A name under which it is addressed with others. Separate several by commas"),
        arg(&Changes::os, "os", "linux, macos or windows"),
        arg(&Changes::identity_file, "identity_file", "The private key's path, in place of the agent and usual keys"),
        arg(&Changes::jump, "jump", "The name or id of a machine through which to reach it"),
        arg(&Changes::roots, "roots", "The folders on it that tools may read or write. A person must approve"),
        arg(&Changes::password, "password", "For the login, if keys do not do. It is sealed at once").secret(),
        arg(&Changes::passphrase, "passphrase", "Opens the private key. It is sealed at once").secret(),
        arg(&Changes::sudo_password, "sudo_password", "For sudo, if it differs. It is sealed at once").secret()};
  }
};

template <const char* kKey>
struct Saved {
  Shown machine;
  static Fields<Saved> fields() { return {arg(&Saved::machine, kKey, "The machine as it is now")}; }
};
constexpr char kCreated[] = "created";
constexpr char kUpdated[] = "updated";

struct Named {
  std::string id;
};

struct Deleted {
  std::string id;
  std::string name;
  std::optional<std::vector<std::string>> buttons{};
  Text note{};

  static Fields<Deleted> fields() {
    return {arg(&Deleted::id, "deleted", "Its id"), arg(&Deleted::name, "name", "Its name"),
            arg(&Deleted::buttons, "used_by_buttons", "Buttons that named it"),
            arg(&Deleted::note, "note", "What to do next")};
  }
};

struct SecretSlot {
  const char* what;
  Text Changes::* value;
  std::string Record::* name;
};
constexpr std::array kSecrets{SecretSlot{"password", &Changes::password, &Record::password_secret},
                              SecretSlot{"passphrase", &Changes::passphrase, &Record::passphrase_secret},
                              SecretSlot{"sudo_password", &Changes::sudo_password, &Record::sudo_password_secret}};

const Record& editable(const Roster& roster, const std::string& id) {
  const Record& record = roster.get(id);
  if (!record.is_declared()) return record;
  throw Error(
      cat(record.name, " is declared under [plugins.ssh.machines] in the config file. The owner changes it there."));
}

/// `record` with the changes. Throws Error if the roster cannot take it.
Record apply(Context& context, const Roster& roster, Record record, const Changes& in) {
  for (const auto& [value, field] : {std::pair(&in.name, &record.name),
                                     {&in.host, &record.host},
                                     {&in.user, &record.user},
                                     {&in.icon_name, &record.icon_name},
                                     {&in.group, &record.group},
                                     {&in.os, &record.os},
                                     {&in.identity_file, &record.identity_file},
                                     {&in.jump, &record.jump}}) {
    if (*value) *field = **value;
  }
  if (in.port) record.port = in.port;
  if (in.roots) record.roots = *in.roots;
  record.tidy();
  if (!record.jump.empty()) record.jump = Context::route_to(roster, record)[1]->id;
  for (const SecretSlot& slot : kSecrets) {
    const std::string value = (in.*slot.value).value_or("");
    if (value.empty()) continue;
    if (value.size() < kMinSecretBytes || value.size() > kMaxSecretBytes ||
        value.find_first_of("\r\n") != std::string::npos) {
      throw Error(cat(slot.what, ": expected one line of ", kMinSecretBytes, " to ", kMaxSecretBytes, " bytes."));
    }
  }
  for (const Record& other : roster.all()) {
    if (const std::string reason = clash(context, record, other); !reason.empty()) throw Error(reason);
    if (other.id == record.id) continue;
    if (in.name && hides_group(record, other)) throw hidden_group(record, other);
    if (in.group && hides_group(other, record)) throw hidden_group(other, record);
  }
  return record;
}

void store_secrets(Context& context, const Record& record, const Changes& in) {
  for (const SecretSlot& slot : kSecrets) {
    const Text& value = in.*slot.value;
    if (value && !value->empty()) context.secrets.set(record.*slot.name, *value);
  }
}

void remove_secret(Context& context, const std::string& name) {
  if (context.secret(name)) context.secrets.remove(name);
}

std::string describe(const Record& record, const Changes& in) {
  std::vector<std::string> lines;
  if (!record.group.empty()) lines.push_back("group: " + record.group);
  if (!record.identity_file.empty()) lines.push_back("identity_file: " + record.identity_file);
  if (!record.roots.empty()) lines.push_back("roots: " + JsonText(record.roots).str());
  for (const SecretSlot& slot : kSecrets) {
    if (const Text& value = in.*slot.value) lines.push_back(cat(slot.what, value->empty() ? ": removed" : ": set"));
  }
  return join(lines, "\n");
}

Preview preview_update(Context& context, const Changes& in) {
  const std::shared_ptr<const Roster> roster = context.book.roster();
  const Record& before = editable(*roster, in.id);
  const Record after = apply(context, *roster, before, in);
  context.secrets.reject_mask_overwrite("the machine", to_json(before).str(), to_json(after).str());
  Preview preview{.command = "Update machine " + before.name,
                  .target = context.target(*roster, after),
                  .details = cat("before: ", context.target(*roster, before), '\n', describe(after, in))};
  const bool moves = lower_case(before.host) != lower_case(after.host) ||
                     context.address(*roster, before) != context.address(*roster, after);
  if (moves || before.identity_file != after.identity_file || in.password || in.passphrase || in.sudo_password) {
    preview.effect = Effect::destructive;
  }
  if (moves && ((!in.password && context.secret(before.password_secret)) ||
                (!in.sudo_password && context.secret(before.sudo_password_secret)))) {
    preview.needs_person = true;
    preview.details += "\nIts stored password will be sent to the new address.";
  }
  // Otherwise a client could lift its own limits.
  const auto is_new = [&](const std::string& root) { return std::ranges::count(before.roots, root) == 0; };
  if (std::ranges::any_of(after.roots, is_new) || (moves && !after.roots.empty())) preview.needs_person = true;
  return preview;
}

Shown save(Context& context, const Changes& in, bool is_new) {
  Record record;
  context.book.edit([&](const Roster& roster) {
    record = apply(context, roster, is_new ? new_record() : editable(roster, in.id), in);
    // First, so that no call can take an old password to a new host.
    for (const SecretSlot& slot : kSecrets) {
      if (in.*slot.value) remove_secret(context, record.*slot.name);
    }
    return Book::Edit{.put = {record}};
  });
  store_secrets(context, record, in);
  return show(context, *context.book.roster(), record);
}

const Record& deletable(const Roster& roster, const std::string& id) {
  const Record& record = editable(roster, id);
  for (const Record& other : roster.all()) {
    if (other.jump.empty() || roster.find(other.jump) != &record) continue;
    throw Error(cat(other.name, " is reached through ", record.name, ". Change its jump, or delete it first."));
  }
  return record;
}

std::vector<std::string> buttons_using(Context& context, const Record& record, const Call& call) {
  try {
    return context.uses({record.id}, call).buttons;
  } catch (const Error&) {
    return {};  // No plugin keeps buttons.
  }
}

Deleted remove(Context& context, const Named& in, const Call& call) {
  constexpr size_t kMostNamed = 100;
  Record record;
  std::vector<std::string> buttons;
  context.book.edit([&](const Roster& roster) {
    record = deletable(roster, in.id);
    buttons = buttons_using(context, record, call);
    return Book::Edit{.remove = record.id};
  });
  for (const SecretSlot& slot : kSecrets) remove_secret(context, record.*slot.name);
  Deleted deleted{record.id, record.name};
  if (buttons.empty()) return deleted;
  deleted.note = cat(buttons.size(), " button(s) still name it, and cannot run there. Change them with update_button.");
  buttons.resize(std::min(buttons.size(), kMostNamed));
  deleted.buttons = buttons;
  return deleted;
}

Fields<Changes> fields_for(bool creation) {
  Fields<Changes> fields = Changes::common_fields();
  for (Field& field : fields.list) field.required = creation && (field.name == "name" || field.name == "host");
  if (!creation) fields.list.insert(fields.list.begin(), arg(&Changes::id, "id", "The machine's id or name").field());
  return fields;
}

}  // namespace

bool hides_group(const Record& named, const Record& member) {
  return std::ranges::count(member.groups(), lower_case(named.name), lower_case) > 0;
}

Error hidden_group(const Record& named, const Record& member) {
  return Error{cat('"', named.name, "\" would be both a machine and the group of ", member.name,
                   ". Give one of them another name.")};
}

bool has_same_address(Context& context, const Record& record, const Record& other) {
  SshConfig& config = context.config;
  // Behind different jump hosts, one address can be two machines.
  return other.jump == record.jump && config.login_of(record).address() == config.login_of(other).address() &&
         config.resolve(record).hop.proxy == config.resolve(other).hop.proxy;
}

std::string clash(Context& context, const Record& record, const Record& other) {
  if (other.id == record.id) return {};
  if (lower_case(other.name) == lower_case(record.name) || lower_case(other.id) == lower_case(record.name)) {
    return cat("A machine is already called ", other.name, " (id ", other.id,
               "). Use that one, or choose another name.");
  }
  if (!has_same_address(context, record, other)) return {};
  return cat("That is a duplicate: ", other.name, " (id ", other.id,
             ") has the same host, port and user. Use that one.");
}

void declare_editing(Plugin& plugin, Context& context) {
  ToolBuilder<Changes>(plugin.host(), "create_machine",
                       "Adds an SSH machine, without connecting to it. See list_machines first: the same host, port "
                       "and user twice is a duplicate. Then call test_machine.",
                       fields_for(true))
      .title("Add a machine")
      .destructive()  // It lends the owner's keys to every tool that takes a machine.
      .rank(kCommandeckRank)
      .preview([&context](const Changes& in) {
        const std::shared_ptr<const Roster> roster = context.book.roster();
        const Record record = apply(context, *roster, new_record(), in);
        return Preview{.command = "Add machine " + record.name,
                       .target = context.target(*roster, record),
                       .details = describe(record, in),
                       .needs_person = !record.roots.empty()};
      })
      .run([&context](const Changes& in) { return Saved<kCreated>{save(context, in, true)}; });

  ToolBuilder<Changes>(plugin.host(), "update_machine",
                       R"(Changes the given fields of an SSH machine, and no others. "" clears one.)",
                       fields_for(false))
      .title("Change a machine")
      .mutates()
      .role(Role::admin)
      .rank(kCommandeckRank)
      .preview([&context](const Changes& in) { return preview_update(context, in); })
      .run([&context](const Changes& in) { return Saved<kUpdated>{save(context, in, false)}; });

  plugin
      .tool("delete_machine", "Forgets an SSH machine and its passwords, and says which buttons used it.",
            arg(&Named::id, "id", "The machine's id or name"))
      .title("Delete a machine")
      .destructive()
      .rank(kCommandeckRank)
      .preview([&context](const Named& in, Call& call) {
        const std::shared_ptr<const Roster> roster = context.book.roster();
        const Record& record = deletable(*roster, in.id);
        const std::vector<std::string> buttons = buttons_using(context, record, call);
        return Preview{.command = "Delete machine " + record.name,
                       .target = context.target(*roster, record),
                       .details = buttons.empty() ? "" : "used by: " + abridge(join(buttons, ", "), 2000)};
      })
      .run([&context](const Named& in, Call& call) { return remove(context, in, call); });
}

}  // namespace toolhost::ssh
