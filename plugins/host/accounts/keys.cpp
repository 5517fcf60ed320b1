// A user's authorized_keys. It is read and written as that user, so a link in their home gains them nothing.
#include "areas.hpp"
#include "files/replacement.hpp"

namespace toolhost::host {
namespace {

/// Replaces the home directory in $1 by the file's name, and enters its real directory.
constexpr const char* kEnterKeyDirectory = R"sh(
umask 077; cd -- "$1" && mkdir -p .ssh && file=$(realpath -m .ssh/authorized_keys) && cd -- "${file%/*}/" || exit
shift; set -- "./${file##*/}" "$@"
)sh";

struct Asked : Paged {
  std::string name;
};

struct Change : OnMachine {
  std::string name, key, fingerprint;
};

struct Key {
  static constexpr const char* kPlural = "keys";
  std::string fingerprint, type, comment;
  bool has_options = false;

  static Fields<Key> fields() {
    return {arg(&Key::fingerprint, "fingerprint", "What remove_authorized_key takes"),
            arg(&Key::type, "type", "Such as ED25519"), arg(&Key::comment, "comment", "Usually whose it is"),
            arg(&Key::has_options, "has_options", "Whether its line starts with options, such as a forced command")};
  }
};

/// The file as it was when it was read, byte for byte.
struct KeyFile {
  KeyFile(const Target& target, const Account& owner) : account(owner) {
    Command command = script("read authorized_keys", cat(kPrintFileFunction, R"(print_file "$1/.ssh/authorized_keys")"),
                             {account.home});
    command.as = account.name;
    bytes = parse_printed_file(target.output(command));
    lines = cells_of(bytes.value_or(""), '\n');
  }

  Plan plan_rewrite(const Target& target, const Words& new_lines, std::string action, std::string details) const {
    const std::string content = new_lines.empty() ? "" : join(new_lines, "\n") + '\n';
    // sshd does not mind the group, and a file that root has handed over often keeps root's.
    Command command = make_replacement_command(
        {.label = action, .content = content, .expected_content = bytes, .must_keep_owner = false});
    command.prepend_script(kEnterKeyDirectory, {account.home});
    command.as = account.name;
    return {.action = std::move(action),
            .details = std::move(details),
            .then = [&target, command, path = account.home + "/.ssh/authorized_keys"](Done&) {
              throw_on_conflict(target.run(command), path);
            }};
  }

  Account account;
  MaybeText bytes;
  Words lines;
};

/// For each line, what ssh-keygen says ("256 SHA256:... comment (ED25519)"), or nothing if it holds no key.
std::vector<Words> describe(const Target& target, const Words& lines) {
  Command command = script("ssh-keygen", R"sh(
    command -v ssh-keygen >/dev/null || { echo 'ssh-keygen is missing. Install the package openssh-client.' >&2; exit 1; }
    while IFS= read -r line; do printf '%s\n' "$(printf '%s\n' "$line" | ssh-keygen -lf - 2>/dev/null | head -n 1)"; done)sh");
  for (const std::string& line : lines) command.input += cat(to_utf8(trim(line)), '\n');
  std::vector<Words> keys;
  for (const std::string& line : cells_of(target.output(command), '\n', lines.size())) keys.push_back(words_of(line));
  return keys;
}

Page<Key> list_keys(const Asked& in, const Target& target) {
  const Words lines = KeyFile(target, account_of(target, in.name)).lines;
  const std::vector<Words> keys = describe(target, lines);
  Page<Key> page(in);
  for (size_t i = 0; i < lines.size(); ++i) {
    const Words& key = keys[i];
    if (key.size() < 4) continue;
    page.add({key[1], key.back().substr(1, key.back().size() - 2), join({key.begin() + 2, key.end() - 1}, " "),
              !matches(lines[i], R"(\s*(ssh|ecdsa|sk)-.*)")});
  }
  return page;
}

Plan add_key(const Change& in, const Target& target) {
  const std::string key(trim(in.key));
  // The text is not quoted back: it may be a private key, pasted by mistake.
  const bool has_form = matches(key, R"((ssh|ecdsa|sk)-[\w@.-]+ [A-Za-z0-9+/]+=*( \PC*)?)");
  const Words added = has_form ? describe(target, {key}).at(0) : Words();
  if (added.size() < 4)
    throw Error("key: expected one line from a .pub file: the type, the key and perhaps a comment.");
  const Account account = account_of(target, in.name);
  const KeyFile file(target, account);
  for (const Words& known : describe(target, file.lines)) {
    if (has(known, added[1])) return {.action = cat("Nothing: ", account.name, " has the key ", added[1], " already")};
  }
  const std::string action = cat("Let the key ", added[1], " log in as ", account.name);
  return file.plan_rewrite(target, file.lines + Words{key}, action, key);
}

Plan remove_key(const Change& in, const Target& target) {
  const Account account = account_of(target, in.name);
  const KeyFile file(target, account);
  const std::vector<Words> keys = describe(target, file.lines);
  Words removed;
  Words kept;
  for (size_t i = 0; i < file.lines.size(); ++i) {
    (keys[i].size() >= 4 && keys[i][1] == trim(in.fingerprint) ? removed : kept).push_back(file.lines[i]);
  }
  if (removed.empty()) throw Error(cat(account.name, " has no key with that fingerprint. See list_authorized_keys."));
  const std::string action = cat("Stop the key ", trim(in.fingerprint), " from logging in as ", account.name);
  return file.plan_rewrite(target, kept, action, to_utf8(join(removed, "\n")));
}

}  // namespace

void declare_authorized_keys(const Tools& tools) {
  tools.look({"list_authorized_keys", "Lists the SSH keys that can log in as a user.", Role::admin}, list_keys,
             {arg(&Asked::name, "name", "The user")});
  const Arg<Change> name = arg(&Change::name, "name", "The user");
  tools.destroy({.name = "add_authorized_key", .description = "Lets an SSH key log in as a user.", .edits = true},
                add_key, {name, arg(&Change::key, "key", "The line from a .pub file").length(1, 8192)});
  tools.destroy(
      {.name = "remove_authorized_key", .description = "Stops an SSH key from logging in as a user.", .edits = true},
      remove_key, {name, arg(&Change::fingerprint, "fingerprint", "From list_authorized_keys")});
}

}  // namespace toolhost::host
