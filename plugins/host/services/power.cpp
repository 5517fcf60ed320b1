// Power, the host name and the time zone.
#include "areas.hpp"

namespace toolhost::host {
namespace {

struct Shutdown : OnMachine {
  int minutes = 0;
  std::string at;
};

struct Named : OnMachine {
  std::string name;
};

Plan plan_shutdown(const char* option, const Shutdown& in) {
  checked("at", in.at, R"((([01]?\d|2[0-3]):[0-5]\d)?)", "a time of day such as 03:30");
  if (!in.at.empty() && in.minutes > 0) throw Error("Give either in_minutes or at.");
  if (!in.at.empty() || in.minutes > 0) {
    return {.steps = {as_root({"shutdown", option, in.at.empty() ? cat('+', in.minutes) : in.at})},
            .note = "cancel_shutdown calls it off."};
  }
  Command now = as_root({"shutdown", option, "now"});
  now.fine = {129, 143, 255};  // The machine may end the command, or the connection, before it has answered.
  return {.steps = {now}, .note = "The machine is going down now."};
}

Plan reboot(const Shutdown& in, const Target& /*target*/) { return plan_shutdown("--reboot", in); }

Plan shut_down(const Shutdown& in, const Target& /*target*/) { return plan_shutdown("--poweroff", in); }

Plan cancel(const OnMachine& /*in*/, const Target& /*target*/) { return {.steps = {as_root({"shutdown", "-c"})}}; }

Plan set_hostname(const Named& in, const Target& target) {
  checked("name", in.name, R"([A-Za-z0-9]([A-Za-z0-9.-]{0,62}[A-Za-z0-9])?)", "up to 64 letters, digits, '-' and '.'");
  const std::string old_name(trim(target.output({{"uname", "-n"}})));
  return {.steps = {as_root({"hostnamectl", "set-hostname", "--static", in.name})},
          .details = cat("It is ", old_name, " now."),
          .note = cat("/etc/hosts was left as it is. If it names ", old_name, ", change that too.")};
}

Plan set_timezone(const Named& in, const Target& target) {
  const Words zones = words_of(target.output({{"timedatectl", "list-timezones"}}));
  for (const std::string& zone : zones) {
    if (lower_case(zone) == lower_case(trim(in.name)))
      return {.steps = {as_root({"timedatectl", "set-timezone", zone})}};
  }
  throw Error(cat("name: expected a time zone such as Europe/Paris or UTC.", did_you_mean(in.name, zones)));
}

}  // namespace

void declare_power(const Tools& tools) {
  const Fields<Shutdown> when{
      arg(&Shutdown::minutes, "in_minutes", "Wait this long first").range(0, 525600).optional(),
      arg(&Shutdown::at, "at", "Wait until this time on the machine's clock, such as 03:30").optional()};
  tools.destroy(
      {"reboot_machine", "Reboots a machine, now or later. Without `machine`, it is the one that runs toolhost."},
      reboot, when);
  tools.destroy(
      {"shut_down_machine", "Powers a machine off, now or later. Without `machine`, it is the one that runs toolhost."},
      shut_down, when);
  tools.change({"cancel_shutdown", "Calls off a scheduled reboot or shutdown. get_system_info shows it.", Role::admin},
               cancel);
  tools.change({"set_hostname", "Sets a machine's host name.", Role::admin}, set_hostname,
               {arg(&Named::name, "name", "The new host name")});
  tools.change({"set_timezone", "Sets a machine's time zone.", Role::admin}, set_timezone,
               {arg(&Named::name, "name", "Such as Europe/Paris")});
}

}  // namespace toolhost::host
