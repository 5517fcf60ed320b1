#include "machines/record.hpp"

#include <algorithm>
#include <cctype>

#include "transport/system.hpp"

namespace toolhost::ssh {
namespace {

constexpr size_t kMaxNameBytes = 255;
constexpr size_t kMaxPathBytes = 1024;

void check_text(std::string_view what, const std::string& text, size_t most) {
  if (text.size() > most) throw Error(cat(what, ": at most ", most, " bytes are allowed."));
  if (std::ranges::any_of(text, [](unsigned char byte) { return std::iscntrl(byte) != 0; })) {
    throw Error(cat(what, ": remove the line break or control character."));
  }
}

/// An ssh config may put a host or a user into a shell command, through %h and %r.
void check_word(std::string_view what, const std::string& text, std::string_view marks, std::string_view advice) {
  const bool plain = std::ranges::all_of(
      text, [&](char byte) { return std::isalnum(static_cast<unsigned char>(byte)) != 0 || marks.contains(byte); });
  if (plain && !text.starts_with('-')) return;
  throw Error(cat(what, ": ", JsonText(text).str(), " is refused. It may hold letters, digits and ", marks,
                  " and may not start with '-'.", advice));
}

}  // namespace

std::vector<std::string> Record::groups() const {
  std::vector<std::string> names;
  for (const std::string& piece : split(group, ",")) {
    if (!trim(piece).empty()) names.emplace_back(trim(piece));
  }
  return names;
}

void Record::tidy() {
  const std::array<std::pair<const char*, std::string*>, 7> texts{{{"name", &name},
                                                                   {"host", &host},
                                                                   {"user", &user},
                                                                   {"group", &group},
                                                                   {"icon_name", &icon_name},
                                                                   {"os", &os},
                                                                   {"jump", &jump}}};
  for (const auto& [what, text] : texts) {
    *text = std::string(trim(*text));
    check_text(what, *text, kMaxNameBytes);
  }
  if (name.empty()) throw Error("name: say what to call the machine.");
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host.empty()) throw Error("host: give a host name, an IP address, or an alias from the ssh config.");
  const auto colons = std::ranges::count(host, ':');
  if (colons == 1) throw Error("host: give the port as `port`, not after a colon.");
  check_word("host", host, colons > 0 ? ":.%" : "._-", contains(host, "@") ? " Give the user as `user`." : "");
  // A Windows account's name may hold spaces. Before a dash, one could start an option.
  const bool takes_spaces = lower_case(os) == "windows" && !contains(user, " -");
  check_word("user", user, takes_spaces ? "._@+- " : "._@+-",
             contains(user, "\\") ? " Write a domain account as user@domain." : "");

  os = lower_case(os);
  if (!os.empty() && os != "linux" && os != "macos" && os != "windows") {
    throw Error(R"(os: expected "linux", "macos", "windows", or "" if you do not know.)");
  }
  identity_file = std::string(trim(identity_file));
  check_text("identity_file", identity_file, kMaxPathBytes);
  if (!identity_file.empty() && !identity_file.starts_with('/') && !identity_file.starts_with("~/")) {
    throw Error("identity_file: give the full path of the private key, or one that starts with ~/.");
  }
  if (contains(identity_file, "%") || contains(identity_file, "${")) {
    throw Error("identity_file: ssh would expand the % or ${ in this path. Give the key another name.");
  }
  for (const std::string& root : roots) {
    check_text("roots", root, kMaxPathBytes);
    if (!root.starts_with('/') && root != "~" && !root.starts_with("~/")) {
      throw Error("roots: give full paths, or ones that start with ~. On Windows, write /C:/Users.");
    }
  }
}

Fields<Record> Record::fields() {
  return {arg(&Record::id, "id", "Set by toolhost").optional(),
          arg(&Record::revision, "revision", "Set by toolhost").optional(),
          arg(&Record::name, "name", "In place of the table's name").optional(),
          arg(&Record::host, "host", "A host name, an IP address, or an alias from the ssh config"),
          arg(&Record::user, "user", "The account to log in as").optional(),
          arg(&Record::port, "port", "The port of its sshd").range(1, 65535),
          arg(&Record::icon_name, "icon_name", "Its icon").optional(),
          arg(&Record::group, "group", "Its groups, separated by commas").optional(),
          arg(&Record::os, "os", "linux, macos or windows").optional(),
          arg(&Record::identity_file, "identity_file", "The private key").optional(),
          arg(&Record::jump, "jump", "The machine through which it is reached").optional(),
          arg(&Record::roots, "roots", "The folders on it that tools may read or write").optional(),
          arg(&Record::password_secret, "password_secret", "The secret that holds the password").optional(),
          arg(&Record::passphrase_secret, "passphrase_secret", "The secret that opens the key").optional(),
          arg(&Record::sudo_password_secret, "sudo_password_secret", "The secret for sudo").optional()};
}

Fields<Settings> Settings::fields() {
  return {arg(&Settings::known_hosts, "known_hosts", "The file of trusted host keys").not_empty().optional(),
          arg(&Settings::ssh_config, "ssh_config", "In place of the user's and the system's ssh config").optional(),
          arg(&Settings::connect_timeout_seconds, "connect_timeout_seconds", "How long a login may take")
              .range(1, 600)
              .optional(),
          arg(&Settings::lease_seconds, "lease_seconds", "How long a job that is not kept outlasts its connection")
              .range(2, 604800)
              .optional(),
          arg(&Settings::machines, "machines", "Machines, by name").optional()};
}

}  // namespace toolhost::ssh
