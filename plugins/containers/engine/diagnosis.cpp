#include "engine/diagnosis.hpp"

#include <re2/re2.h>

#include <toolhost/terminal.hpp>

#include "engine/logs.hpp"
#include "engine/ports.hpp"

namespace toolhost::containers {
namespace {

constexpr size_t kLinesSearched = 200;
constexpr size_t kLinesShown = 10;

/// Podman before version 4.4 has the older name.
Json health_record(Json container) {
  const Json state = container["State"];
  return state["Health"] ? state["Health"] : state["Healthcheck"];
}

std::string_view meaning_of(int64_t exit_code) {
  switch (exit_code) {
    case 0:
      return ": its command has ended without an error";
    case 126:
      return ": its command could not be run";
    case 127:
      return ": a command was not found";
    case 137:
      return ": it was killed, as by a stop that it did not obey in time";
    case 139:
      return ": it crashed with a segmentation fault";
    case 143:
      return ": it was told to stop";
    default:
      return "";
  }
}

Strings last_of(const Strings& lines) {
  Strings last(lines.end() - static_cast<ptrdiff_t>(std::min(lines.size(), kLinesShown)), lines.end());
  for (std::string& line : last) line = abridge(line, 500);
  return last;
}

bool is_looping(Json container) {
  const Json state = container["State"];
  const int64_t age = nanoseconds_now() - parse_time(state["StartedAt"].string()).value_or(0);
  const bool young = state["Running"].is_true() && age < 60 * kBillion;
  return state["Restarting"].is_true() || (number_in(container["RestartCount"]) >= 3 && young);
}

Strings port_clashes(const Work& work, Json container) {
  const std::vector<Port> wanted = ports_in(container["HostConfig"]["PortBindings"]);
  if (wanted.empty() || container["State"]["Status"].string() == "running") return {};
  const PortUse use(work, [&](Json listed) { return listed["Id"].string() == container["Id"].string(); });
  Strings clashes;
  for (const Port& port : wanted) {
    if (const std::string holder = use.holder(port); !holder.empty()) {
      clashes.push_back(cat("Port ", port.number, '/', port.protocol, " is taken by ", holder, '.'));
    }
  }
  return clashes;
}

Strings findings_in(Json container, std::string_view health_output) {
  const Json state = container["State"];
  const std::string_view status = state["Status"].string();
  const int64_t exit_code = number_in(state["ExitCode"]);
  const int64_t limit = number_in(container["HostConfig"]["Memory"]);
  Strings findings;
  if (state["OOMKilled"].is_true()) {
    findings.push_back(cat("It ran out of memory", limit > 0 ? cat(" at its limit of ", limit / kMegabyte, " MB") : "",
                           ", and the kernel killed it or one of its processes."));
  } else if (status == "exited" || status == "dead" || status == "restarting") {
    findings.push_back(cat("It exited with code ", exit_code, meaning_of(exit_code), '.'));
    // The engine can miss such a kill when it comes right after the start.
    if (exit_code == 137 && limit > 0)
      findings.push_back(cat("It may also have hit its limit of ", limit / kMegabyte, " MB of memory."));
  }
  if (is_looping(container)) {
    const int64_t restarts = number_in(container["RestartCount"]);
    findings.push_back(status == "running" ? cat("It runs now, after ", restarts,
                                                 " restarts. The loop is over if it stays up for a minute.")
                                           : cat("It is in a restart loop, with ", restarts, " restarts so far."));
  }
  if (!state["Error"].string().empty())
    findings.push_back(cat("The engine could not start it: ", state["Error"].string()));
  if (status == "created") findings.emplace_back("It has never run.");
  if (status == "paused") findings.emplace_back("It is paused.");
  if (status == "running" && health_of(container) == "unhealthy") {
    findings.push_back(cat("Its health check fails", health_output.empty() ? "." : ": ", health_output));
  }
  if (status == "running" && health_of(container) == "starting") {
    findings.emplace_back("Its health check has not passed yet.");
  }
  return findings;
}

}  // namespace

Fields<ContainerState> ContainerState::fields() {
  return {arg(&ContainerState::name, "name", "The container's name"),
          arg(&ContainerState::id, "id", "The start of its id"),
          arg(&ContainerState::state, "state", "Such as running, exited or paused"),
          arg(&ContainerState::exit_code, "exit_code", "If it has exited"),
          arg(&ContainerState::health, "health", "healthy, unhealthy or starting, if it has a health check"),
          arg(&ContainerState::ports, "ports", "Those that it publishes")};
}

Fields<Diagnosis> Diagnosis::fields() {
  return extend<ContainerState, Diagnosis>(
      {arg(&Diagnosis::findings, "findings", "What is wrong, in words"),
       arg(&Diagnosis::out_of_memory, "out_of_memory", "Whether the kernel killed it for lack of memory"),
       arg(&Diagnosis::restarts, "restarts", "How often the engine has started it again"),
       arg(&Diagnosis::restart_loop, "restart_loop", "Whether it keeps crashing"),
       arg(&Diagnosis::health_output, "health_output", "What its last health check printed"),
       arg(&Diagnosis::port_clashes, "port_clashes", "Its ports that something else holds"),
       arg(&Diagnosis::error_lines, "error_lines", "The last lines of its log that sound like errors"),
       arg(&Diagnosis::last_lines, "last_lines", "The end of its log")});
}

std::string_view health_of(Json container) { return health_record(container)["Status"].string(); }

Strings published_ports(Json container) {
  const bool runs = container["State"]["Running"].is_true();
  const Json bindings = runs ? container["NetworkSettings"]["Ports"] : container["HostConfig"]["PortBindings"];
  Strings ports;
  for (const auto [inner, outer] : bindings.members()) {
    for (const Json one : outer.items()) {
      ports.push_back(describe_port(one["HostIp"].string(), one["HostPort"].string(), inner));
    }
  }
  return ports;
}

ContainerState container_state(Json container) {
  const Json state = container["State"];
  const bool has_exited = state["Status"].string() == "exited" || state["Restarting"].is_true();
  return {.name = container_name(container),
          .id = short_id(container["Id"].string()),
          .state = text_in(state["Status"]),
          .exit_code = has_exited ? state["ExitCode"].integer() : std::nullopt,
          .health = if_any(std::string(state["Running"].is_true() ? health_of(container) : "")),
          .ports = if_any(published_ports(container))};
}

Diagnosis diagnose(const Work& work, Json container) {
  static const RE2 sounds_bad(
      R"((?i)\b(err|errors?|fatal|panic|fail(s|ed|ure)?|denied|refused|cannot|can't|unable|invalid|missing|traceback|)"
      R"(no such|not found|timed out|killed)\b|exception|[a-z]error\b)");
  const LogSource source = LogSource::of_container(container);
  Json last_check;
  for (const Json check : health_record(container)["Log"].items()) last_check = check;
  const std::string health_output =
      abridge(trim(work.context.secrets.mask(source.mask.text(clean_text(last_check["Output"].string())))), 1000);

  Strings findings = findings_in(container, health_output);
  const Strings clashes = port_clashes(work, container);
  findings.insert(findings.end(), clashes.begin(), clashes.end());
  if (findings.empty()) findings.emplace_back("The engine sees nothing wrong with it.");
  Strings lines;
  try {
    lines = read_logs(work, {source}, {.tail = kLinesSearched}).lines;
  } catch (const Refusal& refusal) {
    findings.push_back(cat("Its log cannot be read. ", refusal.what()));
  }
  Strings errors = lines;
  std::erase_if(errors, [](const std::string& line) { return !RE2::PartialMatch(line, sounds_bad); });

  Diagnosis found{container_state(container)};
  found.findings = findings;
  found.out_of_memory = container["State"]["OOMKilled"].is_true();
  found.restarts = number_in(container["RestartCount"]);
  found.restart_loop = is_looping(container);
  found.health_output = if_any(health_output);
  found.port_clashes = clashes;
  found.error_lines = last_of(errors);
  found.last_lines = last_of(lines);
  return found;
}

std::string explain_failure(const Work& work, Json container) {
  const Diagnosis diagnosis = diagnose(work, container);
  const std::string lines = join(diagnosis.last_lines, "\n  ");
  return cat(container_name(container), ": ", join(diagnosis.findings, " "),
             lines.empty() ? "" : "\nIts last lines:\n  ", lines);
}

}  // namespace toolhost::containers
