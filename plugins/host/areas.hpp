// The tools of each area, and what the areas lend each other.
#pragma once

#include "system/tools.hpp"

namespace toolhost::host {

void declare_metrics(const Tools& tools);
void declare_history(const Tools& tools);
void declare_processes(const Tools& tools);
void declare_health(const Tools& tools);
void declare_services(const Tools& tools);
void declare_journal(const Tools& tools);
void declare_packages(const Tools& tools);
void declare_storage(const Tools& tools);
void declare_smart(const Tools& tools);
void declare_file_reading(const Tools& tools);
void declare_file_search(const Tools& tools);
void declare_file_editing(const Tools& tools);
void declare_file_permissions(const Tools& tools);
void declare_file_moving(const Tools& tools);
void declare_trash(const Tools& tools);
void declare_shares(const Tools& tools);
void declare_accounts(const Tools& tools);
void declare_authorized_keys(const Tools& tools);
void declare_network(const Tools& tools);
void declare_tailscale(const Tools& tools);
void declare_power(const Tools& tools);
void declare_checks(const Tools& tools);

/// Whose systemd: the machine's, or that of the account which toolhost uses there.
enum class Scope : uint8_t { system, user };
constexpr auto enum_names(Scope /*tag*/) { return std::array{"system", "user"}; }

/// A checked name, with ".service" added unless it has a type.
std::string unit_name(const std::string& given);
/// Throws Error if systemd knows no such unit.
void require_unit(const Target& target, Scope scope, const std::string& name);
Words failed_units(const Target& target);
/// Those that systemd has restarted more than once, and again just now.
Words restarting_services(const Target& target);

size_t pending_security_updates(const Target& target);
bool reboot_needed(const Target& target);

struct Account {
  std::string name, uid, gid, comment, home, shell;
};
/// A checked name of a user or a group.
std::string account_name(std::string_view argument, const std::string& given);
/// Throws Error if there is no such user.
Account account_of(const Target& target, const std::string& name);

/// False also if the machine has no Samba.
bool has_share_login(const Target& target, const std::string& name);
Command share_login_removal(const std::string& name);

struct DriveHealth {
  std::string device;
  MaybeText model{}, serial{};
  std::optional<bool> passed{};
  std::optional<int64_t> celsius{}, power_on_hours{};
  std::optional<Words> problems{};
  MaybeText note{};

  static Fields<DriveHealth> fields();
};
std::vector<DriveHealth> smart_health(const Target& target);

}  // namespace toolhost::host
