// The tools for a Swarm's nodes and services. Its stacks are in stacks.cpp.
#include "stacks/swarm.hpp"

#include <algorithm>

#include "engine/endpoint.hpp"
#include "engine/registry.hpp"
#include "model/reach.hpp"
#include "stacks/records.hpp"
#include "tools/tools.hpp"

namespace toolhost::containers {
namespace {

constexpr const char* kListenAddress = "0.0.0.0:2377";

struct Membership : Named {
  std::string advertise_address;
  std::string manager;
  std::string role = "worker";
};

struct Draining : Named {
  bool drained = true;
};

struct Change : Named {
  int64_t replicas = 0;
  std::string image;
  std::map<std::string, std::string> env;
  std::optional<int64_t> parallelism;
  std::optional<int64_t> delay_seconds;
  int timeout_seconds = 180;
};

struct NodeSummary {
  static constexpr std::string_view kPlural = "nodes";
  std::string name{};
  std::string id{};
  std::string role{};
  std::optional<bool> leader{};
  std::string state{};
  std::string availability{};
  std::string address{};
  std::string engine{};

  static Fields<NodeSummary> fields() {
    return {arg(&NodeSummary::name, "name", "The node's host name"),
            arg(&NodeSummary::id, "id", "Its id"),
            arg(&NodeSummary::role, "role", "manager or worker"),
            arg(&NodeSummary::leader, "leader", "It leads the managers"),
            arg(&NodeSummary::state, "state", "Such as ready or down"),
            arg(&NodeSummary::availability, "availability", "active, pause or drain"),
            arg(&NodeSummary::address, "address", "Where the others reach it"),
            arg(&NodeSummary::engine, "engine", "Its version of Docker")};
  }
};

struct Drained : NodeSummary {
  size_t tasks_running = 0;

  static Fields<Drained> fields() {
    return extend<NodeSummary, Drained>(
        {arg(&Drained::tasks_running, "tasks_running", "How many tasks it still runs")});
  }
};

struct InspectedService : ServiceWithTasks {
  MaybeStrings env{};
  std::optional<JsonText> detail{};

  static Fields<InspectedService> fields() {
    return extend<ServiceWithTasks, InspectedService>(
        {arg(&InspectedService::env, "env", "Its variables, as NAME=value"),
         arg(&InspectedService::detail, "detail", "The engine's whole record")});
  }
};

NodeSummary node_summary(const std::string& /*key*/, Json node) {
  return {.name = text_in(node["Description"]["Hostname"]),
          .id = text_in(node["ID"]),
          .role = text_in(node["Spec"]["Role"]),
          .leader = if_any(node["ManagerStatus"]["Leader"].is_true()),
          .state = text_in(node["Status"]["State"]),
          .availability = text_in(node["Spec"]["Availability"]),
          .address = text_in(node["Status"]["Addr"]),
          .engine = text_in(node["Description"]["Engine"]["EngineVersion"])};
}

/// Waits for a new node to report to its manager.
NodeSummary await_node(const Engine& manager, std::string_view id) {
  for (const auto deadline = Clock::now() + seconds(20);; manager.pause(milliseconds(100))) {
    const JsonDocument node = manager.get(cat("/nodes/", id));
    if (node["Status"]["State"].string() == "ready" || Clock::now() > deadline) return node_summary("", node.root());
  }
}

NodeSummary init_swarm(const Work& work, const Membership& in) {
  work.engine.post("/swarm/init", {},
                   json_object({{"ListenAddr", kListenAddress}, {"AdvertiseAddr", trim(in.advertise_address)}}));
  return await_node(work.engine, work.engine.get("/info")["Swarm"]["NodeID"].string());
}

Engine manager_of(const Work& work, const Membership& in) {
  Engine manager(work.context.endpoints.of(in.manager), work.engine.cancel_fd());
  if (manager.address().key == work.engine.address().key)
    throw Error("Name two machines: the one that joins, and its manager.");
  return manager;
}

Preview preview_joining(const Work& work, const Membership& in) {
  return {.command = cat("join the Swarm of ", manager_of(work, in).address().shown, " as a ", in.role),
          .details = cat("The Swarm's managers can then run anything on this machine. ", in.advertise_address)};
}

/// The join token goes from one engine to the other, and into no result.
NodeSummary join_swarm(const Work& work, const Membership& in) {
  const Engine manager = manager_of(work, in);
  const JsonDocument swarm = manager.get("/swarm");
  const JsonDocument self = manager.get(cat("/nodes/", manager.get("/info")["Swarm"]["NodeID"].string()));
  work.engine.post("/swarm/join", {},
                   json_object({{"ListenAddr", kListenAddress},
                                {"AdvertiseAddr", trim(in.advertise_address)},
                                {"RemoteAddrs", json_array({self["ManagerStatus"]["Addr"]})},
                                {"JoinToken", swarm["JoinTokens"][in.role == "manager" ? "Manager" : "Worker"]}}));
  return await_node(manager, work.engine.get("/info")["Swarm"]["NodeID"].string());
}

Listed<NodeSummary> list_nodes(const Work& work, const Listing& in) {
  const JsonDocument nodes = work.engine.get("/nodes");
  Page page(in);
  // A machine that has left and joined again is there twice.
  for (const Json node : nodes.root().items())
    page.add(cat(node["Description"]["Hostname"].string(), ' ', node["ID"].string()), node);
  return page.rows(node_summary);
}

Drained drain_node(const Work& work, const Draining& in) {
  const JsonDocument node = work.engine.swarm_node(in.name);
  const std::string path = cat("/nodes/", node["ID"].string());
  Node spec(node["Spec"]);
  spec["Availability"] = in.drained ? "drain" : "active";
  work.engine.post(path + "/update", {{"version", std::string(node["Version"]["Index"].text())}}, spec.json());
  size_t running = 0;
  for (const auto deadline = Clock::now() + seconds(30);; work.engine.pause(milliseconds(250))) {
    const JsonDocument tasks = work.engine.get("/tasks", {filter_by("node", node["ID"].string())});
    running = 0;
    for (const Json task : tasks.root().items()) running += task["Status"]["State"].string() == "running" ? 1 : 0;
    if (!in.drained || running == 0 || Clock::now() > deadline) break;
  }
  return {node_summary("", work.engine.get(path).root()), running};
}

Listed<ServiceSummary> list_services(const Work& work, const Listing& in) {
  const JsonDocument services = work.engine.get("/services", {{"status", "1"}});
  Page page(in);
  for (const Json service : services.root().items()) page.add(std::string(service["Spec"]["Name"].string()), service);
  return page.rows([](const std::string& /*name*/, Json service) { return service_summary(service); });
}

InspectedService inspect_service(const Work& work, const Named& in) {
  const JsonDocument service = work.engine.swarm_service(in.name);
  const Json env = service["Spec"]["TaskTemplate"]["ContainerSpec"]["Env"];
  const Mask mask(env);
  return {with_tasks(work, service.root()), if_any(mask.variables(env, values_shown(in))),
          detail_of(service.root(), in, mask)};
}

LogText service_logs(const Work& work, const LogReading& in) {
  return read_logs(work, {LogSource::of_service(work.engine.swarm_service(in.name).root())}, in).text();
}

ServiceWithTasks submit(const Work& work, const Change& in, Json service, const Node& spec, Pairs query = {},
                        const Pairs& headers = {}) {
  const std::string id(service["ID"].string());
  query.emplace_back("version", service["Version"]["Index"].text());
  work.engine.send({.method = "POST",
                    .path = cat("/services/", id, "/update"),
                    .query = query,
                    .body = spec.json(),
                    .headers = headers});
  const bool rollback_asked = query.front().first == "rollback";
  const Clock::time_point deadline = Clock::now() + seconds(in.timeout_seconds);
  return with_tasks(work, await_service(work, id, service, deadline, rollback_asked).root());
}

ServiceWithTasks scale_service(const Work& work, const Change& in) {
  const JsonDocument service = work.engine.swarm_service(in.name);
  Node spec(service["Spec"]);
  if (!spec.at("Mode").at("Replicated"))
    throw Error(cat(in.name, " is not replicated, so it has no number of replicas to set."));
  spec["Mode"]["Replicated"]["Replicas"] = Node(JsonText(in.replicas));
  return submit(work, in, service.root(), spec);
}

/// The run goes ahead only on the specifications that were judged.
std::string specs_of(Json service) {
  return json_array({service["ID"], service["Spec"], service["PreviousSpec"]}).str();
}

JsonDocument as_previewed(const Work& work, const Change& in) {
  JsonDocument service = work.engine.swarm_service(in.name);
  if (work.caller.previewed.starts_with(specs_of(service.root()))) return service;
  throw Error("The service has changed since this call was checked. Nothing was changed; call again.");
}

Preview preview_update_service(const Work& work, const Change& in) {
  if (in.image.empty() && in.env.empty()) throw Error("Give image, env or both.");
  const JsonDocument service = work.engine.swarm_service(in.name);
  for (const std::string& entry : environment_list(in.env)) {
    const Strings current = strings_in(service["Spec"]["TaskTemplate"]["ContainerSpec"]["Env"]);
    if (std::ranges::count(current, entry) == 0) reject_added_masks("", entry);
  }
  const JsonText change = json_object({{"image", unless_empty(in.image)},
                                       {"env", if_set(to_json(in.env))},
                                       {"parallelism", in.parallelism},
                                       {"delay_seconds", in.delay_seconds}});
  return guard_host({.command = cat("update the Swarm service ", service["Spec"]["Name"].string()),
                     .details = Mask().definition(change.parse().root(), Values::harmless).str(),
                     .identity = specs_of(service.root()) + change.str()},
                    service_reach(work, service["Spec"]));
}

/// With its digest, as `docker service update` has it, so that all nodes run the same and a rollback is exact.
std::string pinned(const Work& work, const std::string& image) try {
  if (contains(image, "@")) return image;
  const JsonDocument found =
      work.engine.send({.path = cat("/distribution/", image, "/json"), .headers = {registry_log_in(work, image)}});
  return cat(image, '@', found["Descriptor"]["digest"].string());
} catch (const Refusal& refusal) {
  if (work.engine.find(cat("/images/", image, "/json")).root()) return image;
  throw Error(cat("Cannot find the image ", image, ", so nothing was changed. ", refusal.what()));
}

ServiceWithTasks update_service(const Work& work, const Change& in) {
  const JsonDocument service = as_previewed(work, in);
  Node spec(service["Spec"]);
  Node& container = spec["TaskTemplate"]["ContainerSpec"];
  Pairs headers;
  if (!in.image.empty()) {
    container["Image"] = pinned(work, checked_image(in.image));
    headers.push_back(registry_log_in(work, checked_image(in.image)));
  }
  std::erase_if(container["Env"].members(), [&](const Node::Member& entry) {
    return in.env.contains(std::string(cut(entry.value.text(), '=').first));
  });
  for (const std::string& entry : environment_list(in.env)) container["Env"].push(entry);
  Node& rollout = spec["UpdateConfig"];
  rollout["FailureAction"] = "rollback";
  // Left out of an UpdateConfig, it would mean all tasks at once.
  if (in.parallelism || !rollout.at("Parallelism")) rollout["Parallelism"] = Node(JsonText(in.parallelism.value_or(1)));
  if (in.delay_seconds) rollout["Delay"] = Node(JsonText(*in.delay_seconds * kBillion));
  return submit(work, in, service.root(), spec, {}, headers);
}

Preview preview_rollback_service(const Work& work, const Change& in) {
  const JsonDocument service = work.engine.swarm_service(in.name);
  const Json earlier = service["PreviousSpec"];
  if (!earlier) throw Error(cat(in.name, " has no earlier version to go back to."));
  return guard_host({.command = cat("roll back the Swarm service ", service["Spec"]["Name"].string()),
                     .details = "to " + to_json(service_summary(json_object({{"Spec", earlier}}).parse().root())).str(),
                     .identity = specs_of(service.root())},
                    service_reach(work, earlier));
}

ServiceWithTasks rollback_service(const Work& work, const Change& in) {
  const JsonDocument service = as_previewed(work, in);
  return submit(work, in, service.root(), Node(service["Spec"]),
                {{"rollback", "previous"}, {"registryAuthFrom", "previous-spec"}});
}

template <class... More>
ToolBuilder<Change> change_tool(Plugin& plugin, std::string_view name, std::string_view description, More... more) {
  return plugin
      .tool(name, description, name_arg<Change>("service", "The service's name or id"), std::move(more)...,
            arg(&Change::timeout_seconds, "timeout_seconds", "How long its tasks may take").range(3, 86400).optional(),
            wait_arg<Change>(), machine_arg<Change>())
      .mutates();
}

}  // namespace

void declare_swarm_tools(Plugin& plugin, const Context& context) {
  constexpr std::string_view kAdvertise = "The IP address at which other nodes reach it; needed if it has several";
  plugin
      .tool("init_swarm",
            "Makes an engine the first manager of a new Docker Swarm, which opens ports 2377, 7946 and 4789 on it.",
            arg(&Membership::advertise_address, "advertise_address", kAdvertise).optional(), machine_arg<Membership>())
      .destructive()
      .preview(on_engine(context, as_given<Membership>))
      .run(on_engine(context, init_swarm));

  plugin
      .tool("join_swarm", "Joins a machine to a Docker Swarm. toolhost fetches the join token from the manager itself.",
            machine_arg<Membership>(),
            arg(&Membership::manager, "manager", "The SSH machine that manages the Swarm; by default this one")
                .optional(),
            arg(&Membership::role, "role", "What the machine joins as").one_of({"worker", "manager"}).optional(),
            arg(&Membership::advertise_address, "advertise_address", kAdvertise).optional(), wait_arg<Membership>())
      .destructive()
      .preview(on_engine(context, preview_joining))
      .run(at_length(context, "join swarm", join_swarm));

  list_tool(plugin, "list_swarm_nodes", "Lists a Docker Swarm's nodes, with role, state and availability.")
      .run(on_engine(context, list_nodes));

  plugin
      .tool("drain_swarm_node",
            "Moves all tasks off a Swarm node and keeps new ones away, or lets it take tasks again.",
            name_arg<Draining>("node", "Its host name or id"),
            arg(&Draining::drained, "drained", "false makes it active again").optional(), machine_arg<Draining>())
      .mutates()
      .role(Role::admin)
      .preview(on_engine(context, as_given<Draining>))
      .run(on_engine(context, drain_node));

  list_tool(plugin, "list_swarm_services", "Lists a Docker Swarm's services, with image and replicas.")
      .run(on_engine(context, list_services));

  inspect_tool(plugin, context, "inspect_swarm_service",
               "Shows a Swarm service, where its tasks run, and why any have failed.",
               name_arg("service", "Its name or id"))
      .run(on_engine(context, inspect_service));

  log_tool(plugin, "swarm_service_logs", "Reads the logs of all tasks of a Swarm service.",
           name_arg<LogReading>("service", "Its name or id"))
      .run(on_engine(context, service_logs));

  change_tool(plugin, "scale_swarm_service", "Sets how many replicas a Swarm service has, and waits until they run.",
              arg(&Change::replicas, "replicas", "How many").range(0, 1000))
      .preview(on_engine(context, as_given<Change>))
      .run(at_length(context, "scale service", scale_service));

  change_tool(
      plugin, "update_swarm_service",
      "Rolls a new image or new variables out over a Swarm service's tasks. The Swarm rolls back if a task fails.",
      arg(&Change::image, "image", "The new image").optional(),
      arg(&Change::env, "env", "Variables to set").secret().optional(),
      arg(&Change::parallelism, "parallelism", "How many tasks change at once").range(1, 1000),
      arg(&Change::delay_seconds, "delay_seconds", "The pause between them").range(0, 3600))
      .preview(on_engine(context, preview_update_service))
      .run(at_length(context, "update service", update_service));

  change_tool(plugin, "rollback_swarm_service",
              "Undoes the last change to a Swarm service, be that an update or a scaling.")
      .preview(on_engine(context, preview_rollback_service))
      .run(at_length(context, "rollback service", rollback_service));
}

}  // namespace toolhost::containers
