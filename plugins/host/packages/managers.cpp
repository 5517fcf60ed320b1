#include "packages/managers.hpp"

namespace toolhost::host {
namespace {

Manager apt() {
  // It never asks: a config file that the user has changed stays, and another run gets five minutes to end. Without
  // Pattern-Only, apt reads an unknown name as a regular expression.
  const auto apt_get = [](const Words& words) {
    return Words{"apt-get"} + words +
           Words{"-y",
                 "-q",
                 "-oDpkg::Options::=--force-confdef",
                 "-oDpkg::Options::=--force-confold",
                 "-oDpkg::Use-Pty=0",
                 "-oDPkg::Lock::Timeout=300",
                 "-oAPT::Cmd::Pattern-Only=true"};
  };
  return {.name = "apt",
          .program = "apt-get",
          .as = "root",
          .env = {{"DEBIAN_FRONTEND", "noninteractive"}, {"NEEDRESTART_MODE", "l"}, {"UCF_FORCE_CONFFOLD", "1"}},
          .search = {{"apt-cache", "search", "{}"}, R"(^(?P<name>\S+) - (?P<summary>.*))"},
          .installed =
              {{"dpkg-query", "-W", "-f=${db:Status-Status}\t${Package}\t${Version}\t${binary:Summary}\n"},
               R"(^(?:installed|half-\w+|unpacked|triggers-\w+)\t(?P<name>\S+)\t(?P<version>\S+)\t(?P<summary>.*))"},
          .pending = {{"apt-get", "--simulate", "upgrade", "--with-new-pkgs"},
                      R"(^Inst (?P<name>\S+) \[(?P<version>\S+)\] \((?P<available>\S+) (?P<origin>.*?) ?\[\S+\]\))"},
          .show = {"apt-cache", "show", "--no-all-versions", "-oAPT::Cmd::Pattern-Only=true"},
          .refresh = {"apt-get", "update", "-q", "-oAPT::Update::Error-Mode=any"},
          .install = apt_get({"install", "--no-remove"}),
          .remove = apt_get({"remove"}),
          .upgrade = apt_get({"upgrade", "--with-new-pkgs"}),
          .upgrade_some = apt_get({"install", "--only-upgrade", "--no-remove"}),
          .rehearse = "--simulate",
          // Debian marks a reboot only if unattended-upgrades is there, so the kernels are compared as well.
          .reboot_check = R"sh(ls /run/reboot-required
            newest=$(ls /boot | sed -n 's/^vmlinuz-//p' | grep -e "-$(uname -r | sed 's/.*-//')\$" | sort -V | tail -n 1)
            [ -z "$newest" ] || [ "$newest" = "$(uname -r)" ] || echo "$newest")sh"};
}

Manager dnf() {
  const Words upgrades{"dnf", "-q", "repoquery", "--upgrades", "--latest-limit=1", "--queryformat=%{name}\t%{evr}\n"};
  constexpr const char* kUpgrade = R"(^(?P<name>\S+)\t(?P<available>\S+))";
  return {.name = "dnf",
          .program = "dnf",
          .as = "root",
          .search = {{"dnf", "-q", "repoquery", "--latest-limit=1", "--queryformat=%{name}\t%{summary}\n", "*{}*"},
                     R"(^(?P<name>\S+)\t(?P<summary>.*))"},
          .installed = {{"rpm", "-qa", "--queryformat=%{NAME}\t%{VERSION}-%{RELEASE}\t%{SUMMARY}\n"},
                        R"(^(?P<name>\S+)\t(?P<version>\S+)\t(?P<summary>.*))"},
          .pending = {upgrades, kUpgrade},
          .security = {upgrades + Words{"--security"}, kUpgrade},
          .show = {"dnf", "-q", "info"},
          .refresh = {"dnf", "makecache", "-y", "--refresh"},
          .install = {"dnf", "install", "-y"},
          .remove = {"dnf", "remove", "-y"},
          .upgrade = {"dnf", "upgrade", "-y"},
          .upgrade_some = {"dnf", "upgrade", "-y"},
          .reboot_check = "dnf needs-restarting -r | grep 'Reboot is required'"};
}

/// Arch supports only whole upgrades, so nothing here refreshes the lists alone or upgrades a part.
Manager pacman() {
  return {.name = "pacman",
          .program = "pacman",
          .as = "root",
          .search = {{"pacman", "-Ss", "{}"}, R"(^\S+/(?P<name>\S+) (?P<version>\S+).*\n +(?P<summary>.*))", {1}},
          .installed = {{"pacman", "-Q"}, R"(^(?P<name>\S+) (?P<version>\S+))"},
          .pending = {{"checkupdates"}, R"(^(?P<name>\S+) (?P<version>\S+) -> (?P<available>\S+))", {2}},
          .show = {"pacman", "-Si"},
          .refresh = {},
          .install = {"pacman", "-S", "--noconfirm", "--needed"},
          .remove = {"pacman", "-R", "--noconfirm"},
          .upgrade = {"pacman", "-Syu", "--noconfirm"},
          .upgrade_some = {},
          .reboot_check = R"sh([ -d "/usr/lib/modules/$(uname -r)" ] || [ ! -d /usr/lib/modules ] || echo kernel)sh"};
}

Manager brew() {
  return {.name = "brew",
          .program = "brew",
          .as = "",
          .env = {{"HOMEBREW_NO_AUTO_UPDATE", "1"}, {"NONINTERACTIVE", "1"}},
          .search = {{"brew", "search", "--formula", "{}"}, R"(^(?P<name>\w\S*)$)", {1}},
          .installed = {{"brew", "list", "--formula", "--versions"}, R"(^(?P<name>\S+) (?:.* )?(?P<version>\S+)$)"},
          .pending = {{"brew", "outdated", "--formula", "--verbose"},
                      R"(^(?P<name>\S+) \((?P<version>.*)\) (?:<|!=) (?P<available>\S+))"},
          .show = {"brew", "info", "--formula"},
          .refresh = {"brew", "update"},
          .install = {"brew", "install", "--formula"},
          .remove = {"brew", "uninstall", "--formula"},
          .upgrade = {"brew", "upgrade", "--formula"},
          .upgrade_some = {"brew", "upgrade", "--formula"},
          .reboot_check = ""};
}

}  // namespace

const std::vector<Manager>& managers() {
  // Debian has a game called pacman, and offers dnf too, so apt comes first.
  static const std::vector<Manager> table{apt(), dnf(), pacman(), brew()};
  return table;
}

}  // namespace toolhost::host
