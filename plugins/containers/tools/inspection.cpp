// The tools that look at containers.
#include <algorithm>
#include <deque>

#include "engine/diagnosis.hpp"
#include "engine/ports.hpp"
#include "engine/sampler.hpp"
#include "tools/tools.hpp"

namespace toolhost::containers {
namespace {

struct ContainerListing : Listing {
  std::string state;
  std::string stack;
};

struct StatsListing : Listing {
  std::string container;
};

struct EventQuery : Named {
  std::string since = "1h";
  size_t limit = 50;
};

struct ListedContainer {
  static constexpr std::string_view kPlural = "containers";
  std::string name{};
  std::string id{};
  std::string image{};
  std::string state{};
  std::string status{};
  MaybeText stack{};
  MaybeStrings ports{};

  static Fields<ListedContainer> fields() {
    return {arg(&ListedContainer::name, "name", "The container's name"),
            arg(&ListedContainer::id, "id", "The start of its id"),
            arg(&ListedContainer::image, "image", "What it was made from"),
            arg(&ListedContainer::state, "state", "Such as running, exited or paused"),
            arg(&ListedContainer::status, "status", "The same in words, with its age and health"),
            arg(&ListedContainer::stack, "stack", "The stack that it belongs to"),
            arg(&ListedContainer::ports, "ports", "Those that it publishes")};
  }
};

struct InspectedContainer : ContainerState {
  std::string image{};
  Strings command{};
  std::string started{};
  MaybeText restart{};
  int64_t restarts = 0;
  MaybeText stack{};
  MaybeText service{};
  MaybeText user{};
  MaybeStrings env{};
  MaybeStrings mounts{};
  std::optional<Texts> networks{};
  std::optional<double> memory_limit_mb{};
  std::optional<double> cpus{};
  std::optional<bool> privileged{};
  std::optional<JsonText> detail{};

  static Fields<InspectedContainer> fields() {
    return extend<ContainerState, InspectedContainer>(
        {arg(&InspectedContainer::image, "image", "What it was made from"),
         arg(&InspectedContainer::command, "command", "Its program and arguments"),
         arg(&InspectedContainer::started, "started", "When it last started"),
         arg(&InspectedContainer::restart, "restart", "Its restart policy"),
         arg(&InspectedContainer::restarts, "restarts", "How often the engine has started it again"),
         arg(&InspectedContainer::stack, "stack", "The stack that it belongs to"),
         arg(&InspectedContainer::service, "service", "Its service in that stack"),
         arg(&InspectedContainer::user, "user", "Whom it runs as"),
         arg(&InspectedContainer::env, "env", "Its variables, as NAME=value"),
         arg(&InspectedContainer::mounts, "mounts", "Each as SOURCE:/path"),
         arg(&InspectedContainer::networks, "networks", "Its address on each network"),
         arg(&InspectedContainer::memory_limit_mb, "memory_limit_mb", "Its limit on memory"),
         arg(&InspectedContainer::cpus, "cpus", "Its limit in cores"),
         arg(&InspectedContainer::privileged, "privileged", "It has root on the host"),
         arg(&InspectedContainer::detail, "detail", "The engine's whole record")});
  }
};

struct Processes {
  Strings columns{};
  std::vector<Strings> processes{};
  std::optional<size_t> left_out{};

  static Fields<Processes> fields() {
    return {arg(&Processes::columns, "columns", "What each cell of a row holds"),
            arg(&Processes::processes, "processes", "A row for each"),
            arg(&Processes::left_out, "left_out", "How many more did not fit")};
  }
};

struct EngineEvent {
  std::string time{};
  std::string type{};
  std::string action{};
  std::string name{};
  std::optional<int64_t> exit_code{};

  static Fields<EngineEvent> fields() {
    return {arg(&EngineEvent::time, "time", "When it happened"),
            arg(&EngineEvent::type, "type", "Such as container, image or volume"),
            arg(&EngineEvent::action, "action", "Such as start, die or pull"),
            arg(&EngineEvent::name, "name", "What it happened to"),
            arg(&EngineEvent::exit_code, "exit_code", "Of a container that died")};
  }
};

struct EngineEvents {
  std::vector<EngineEvent> events{};
  size_t total = 0;
  MaybeText note{};

  static Fields<EngineEvents> fields() {
    return {arg(&EngineEvents::events, "events", "The latest, oldest first"),
            arg(&EngineEvents::total, "total", "With those past the limit"),
            arg(&EngineEvents::note, "note", "Present if the engine's history does not reach back to since")};
  }
};

ListedContainer listed_container(const std::string& name, Json container) {
  Strings ports;
  for (const Json port : container["Ports"].items()) {
    if (number_in(port["PublicPort"]) == 0) continue;
    ports.push_back(describe_port(port["IP"].string(), port["PublicPort"].text(),
                                  cat(port["PrivatePort"].text(), '/', port["Type"].string())));
  }
  std::ranges::sort(ports);
  return {.name = name,
          .id = short_id(container["Id"].string()),
          .image = std::string(cut(container["Image"].string(), '@').first),
          .state = text_in(container["State"]),
          .status = text_in(container["Status"]),
          .stack = if_any(text_in(container["Labels"][kProjectLabel])),
          .ports = if_any(ports)};
}

Listed<ListedContainer> list_containers(const Work& work, const ContainerListing& in) {
  const JsonDocument all =
      work.engine.containers(in.stack.empty() ? "" : cat(kProjectLabel, '=', lower_case(trim(in.stack))));
  Page page(in);
  for (const Json container : all.root().items()) {
    if (in.state.empty() || container["State"].string() == in.state) page.add(container_name(container), container);
  }
  return page.rows(listed_container);
}

InspectedContainer inspect_container(const Work& work, const Named& in) {
  const JsonDocument found = work.engine.container(in.name);
  const Json config = found["Config"];
  const Json host = found["HostConfig"];
  const Mask mask(config["Env"]);
  Strings mounts;
  for (const Json mount : found["Mounts"].items()) {
    const std::string_view source = mount["Name"].string().empty() ? mount["Source"].string() : mount["Name"].string();
    mounts.push_back(cat(source, ':', mount["Destination"].string(), mount["RW"].is_true() ? "" : ":ro"));
  }
  Texts networks;
  for (const auto [name, network] : found["NetworkSettings"]["Networks"].members())
    networks.emplace(name, network["IPAddress"].string());
  Strings command = strings_in(found["Args"]);
  command.emplace(command.begin(), found["Path"].string());

  InspectedContainer shown{container_state(found.root())};
  shown.image = config["Image"].string();
  shown.command = mask.command(command, values_shown(in));
  shown.started = found["State"]["StartedAt"].string();
  shown.restart = if_any(text_in(host["RestartPolicy"]["Name"]));
  shown.restarts = number_in(found["RestartCount"]);
  shown.stack = if_any(text_in(config["Labels"][kProjectLabel]));
  shown.service = if_any(text_in(config["Labels"][kServiceLabel]));
  shown.user = if_any(text_in(config["User"]));
  shown.env = if_any(mask.variables(config["Env"], values_shown(in)));
  shown.mounts = if_any(mounts);
  shown.networks = if_any(networks);
  shown.memory_limit_mb = if_any(in_megabytes(number_in(host["Memory"])));
  shown.cpus = if_any(host["NanoCpus"].number().value_or(0) / kBillion);
  shown.privileged = if_any(host["Privileged"].is_true());
  shown.detail = detail_of(found.root(), in, mask);
  return shown;
}

LogText container_logs(const Work& work, const LogReading& in) {
  return read_logs(work, {LogSource::of_container(work.engine.container(in.name).root())}, in).text();
}

Diagnosis diagnose_container(const Work& work, const Named& in) {
  return diagnose(work, work.engine.container(in.name).root());
}

Listed<ContainerStats> container_stats(const Work& work, const StatsListing& in) {
  const JsonDocument found =
      in.container.empty() ? work.engine.get("/containers/json") : work.engine.container(in.container);
  Page page(in);
  for (const Json container : found.root().items()) page.add(container_name(container), container);
  if (!in.container.empty()) {
    if (!found["State"]["Running"].is_true())
      throw Error(cat(container_name(found.root()), " is not running, so it uses nothing."));
    page.add(container_name(found.root()), found.root());
  }
  Strings ids;
  for (const auto& [name, container] : page.entries()) ids.emplace_back(container["Id"].string());
  const std::vector<ContainerStats> samples = work.context.sampler.samples(work.engine, ids);
  const bool uncounted = std::ranges::any_of(samples, [](const ContainerStats& sample) { return !sample.processes; });
  if (uncounted && work.engine.get("/info")["CgroupDriver"].string() == "none") {
    throw Error(
        "This engine has no control groups, so it gives the whole machine's use as each container's. "
        "Rootless Docker needs cgroup v2 and systemd for that.");
  }
  return page.rows([&samples, at = size_t{0}](const std::string& name, Json /*container*/) mutable {
    ContainerStats sample = samples.at(at++);
    sample.name = name;
    return sample;
  });
}

Processes container_processes(const Work& work, const Named& in) {
  const JsonDocument container = work.engine.container(in.name);
  const JsonDocument top = work.engine.get(container_path(container.root(), "/top"));
  const Mask mask(container["Config"]["Env"]);
  Processes shown{strings_in(top["Titles"])};
  size_t bytes = 0;
  for (const Json process : top["Processes"].items()) {
    Strings cells = mask.command(strings_in(process), Values::none);
    for (std::string& cell : cells) cell = abridge(work.context.secrets.mask(cell), 500);
    bytes += JsonText(cells).str().size();
    if (bytes > kPageBytes) break;
    shown.processes.push_back(std::move(cells));
  }
  shown.left_out = if_any(top["Processes"].size() - shown.processes.size());
  return shown;
}

/// Returns a note unless Docker's event buffer still has an event from before `since`.
MaybeText describe_missing_events(const Work& work, int64_t since, int64_t until) {
  if (work.engine.is_podman()) return {};
  int64_t oldest_time = until;
  const Pairs query{{"since", engine_time(kBillion)}, {"until", engine_time(until)}};
  work.engine.messages({.path = "/events", .query = query}, [&](Json event) {
    oldest_time = std::min(oldest_time, number_in(event["timeNano"]));
    return true;
  });
  if (oldest_time <= since) return {};
  return cat("Events before ", format_time(oldest_time), " are unknown: Docker keeps only the last 256 since its ",
             "start, including those of health checks.");
}

EngineEvents container_events(const Work& work, const EventQuery& in) {
  // A container that is gone still has events, so its name is not looked up.
  const std::string name = in.name.empty() ? "" : checked_name("container", in.name);
  // The engine waits for an `until` that is still to come, so it must be by its own clock.
  const int64_t now =
      work.is_local() ? nanoseconds_now() : parse_time(work.engine.get("/info")["SystemTime"].string()).value_or(0);
  const int64_t since = std::min(parse_moment("since", in.since), now);
  Pairs query{{"since", engine_time(since)}, filter_by("container", name)};
  // Given an `until` that has passed, Podman ends the reply before it has read its events.
  query.push_back(work.engine.is_podman() ? Pairs::value_type("stream", "false")
                                          : Pairs::value_type("until", engine_time(now)));
  std::deque<EngineEvent> latest;
  size_t total = 0;
  work.engine.messages({.path = "/events", .query = query}, [&](Json event) {
    const std::string_view action = event["Action"].string();
    if (action.starts_with("exec_")) return true;  // Each health check makes three, and they spell out commands.
    const Json about = event["Actor"]["Attributes"];
    latest.push_back({.time = format_time(number_in(event["time"]) * kBillion),
                      .type = text_in(event["Type"]),
                      .action = std::string(action),
                      .name = std::string(about["name"].string(event["Actor"]["ID"].string())),
                      .exit_code = parse_number(about["exitCode"].string())});
    if (++total > in.limit) latest.pop_front();
    return true;
  });
  return {std::vector(latest.begin(), latest.end()), total, describe_missing_events(work, since, now)};
}

}  // namespace

void declare_inspection_tools(Plugin& plugin, const Context& context) {
  plugin
      .tool("list_containers", "Lists Docker or Podman containers, running or not, with image, state and ports.",
            filter_arg<ContainerListing>(),
            arg(&ContainerListing::state, "state", "Only those in this state")
                .one_of({"", "running", "exited", "restarting", "paused", "created", "dead"})
                .optional(),
            arg(&ContainerListing::stack, "stack", "Only those of this stack").optional(),
            limit_arg<ContainerListing>(), cursor_arg<ContainerListing>(), machine_arg<ContainerListing>())
      .read_only()
      .rank(kUdonRank)
      .run(on_engine(context, list_containers));

  inspect_tool(plugin, context, "inspect_container",
               "Shows a container's state, command, ports, mounts, networks, limits and the names of its variables.",
               container_arg())
      .run(on_engine(context, inspect_container));

  log_tool(plugin, "container_logs", "Reads a container's log, which may say why it crashed.",
           container_arg<LogReading>())
      .rank(kUdonRank)
      .run(on_engine(context, container_logs));

  plugin
      .tool("diagnose_container",
            "Says why a container crashes or is down: state, exit code, out-of-memory kill, restart loop, health check "
            "output, port clashes and the last error lines of its log.",
            container_arg(), machine_arg())
      .read_only()
      .rank(kEverydayRank)
      .run(on_engine(context, diagnose_container));

  plugin
      .tool("container_stats",
            "Measures the CPU, memory, network and disk use of running containers. 100% CPU is one core.",
            arg(&StatsListing::container, "container", "Only this one").optional(), filter_arg<StatsListing>(),
            arg_of<StatsListing>(&Listing::limit, "limit", "The most containers").range(1, 100).optional(),
            cursor_arg<StatsListing>(), machine_arg<StatsListing>())
      .read_only()
      .run(on_engine(context, container_stats));

  plugin.tool("container_processes", "Lists the processes that run in a container.", container_arg(), machine_arg())
      .read_only()
      .run(on_engine(context, container_processes));

  plugin
      .tool("container_events",
            "Lists the engine's recent events, oldest first: starts, deaths, health changes, pulls and so on.",
            arg_of<EventQuery>(&EventQuery::name, "container", "Only those of this container").optional(),
            arg(&EventQuery::since, "since", "An age such as 10m, 2h or 1d, or an RFC 3339 time").optional(),
            arg(&EventQuery::limit, "limit", "The most events; the latest are kept").range(1, 150).optional(),
            machine_arg<EventQuery>())
      .read_only()
      .run(on_engine(context, container_events));
}

}  // namespace toolhost::containers
