#include "stacks/swarm.hpp"

#include <set>
#include <toolhost/digest.hpp>
#include <toolhost/scratch.hpp>

#include "engine/ports.hpp"
#include "engine/programs.hpp"
#include "model/reach.hpp"
#include "stacks/compose.hpp"
#include "stacks/records.hpp"

namespace toolhost::containers {
namespace {

constexpr seconds kServiceSettleTime{2};
constexpr size_t kFailuresAllowed = 2;
constexpr size_t kTasksShown = 50;

JsonDocument tasks_of(const Work& work, Json service) {
  return work.engine.get("/tasks", {filter_by("service", service["ID"].string())});
}

bool has_failed(Json task) {
  return task["Status"]["State"].string() == "failed" || task["Status"]["State"].string() == "rejected";
}

/// How a service's tasks stand since a change.
struct Headcount {
  Headcount(const Work& work, Json service, int64_t since_version) {
    const JsonDocument tasks = tasks_of(work, service);
    const Json spec = service["Spec"]["TaskTemplate"]["ContainerSpec"];
    size_t wanted = 0;
    size_t others = 0;
    for (const Json task : tasks.root().items()) {
      const Json status = task["Status"];
      const std::string_view state = status["State"].string();
      const bool should_run = task["DesiredState"].string() == "running";
      const Json own = task["Spec"]["ContainerSpec"];
      const bool is_current = own["Image"].text() == spec["Image"].text() && own["Env"].text() == spec["Env"].text();
      const bool is_new = number_in(task["Version"]["Index"]) > since_version;
      if (should_run) ++wanted;
      if (is_current && (should_run ? state == "running" : state == "complete" && is_job(service))) {
        running.emplace(task["ID"].string());
      } else if (should_run) {
        ++others;
      }
      if (is_new && has_failed(task)) ++failures;
      if (is_new && status["Err"]) errors.emplace(status["Err"].string());
    }
    const std::optional<int64_t> replicas = service["Spec"]["Mode"]["Replicated"]["Replicas"].integer();
    expected = replicas ? static_cast<size_t>(*replicas) : std::max<size_t>(wanted, 1);
    complete = running.size() >= expected && wanted <= expected && others == 0;
  }

  /// A service whose tasks are meant to end.
  static bool is_job(Json service) {
    const std::string_view restart = service["Spec"]["TaskTemplate"]["RestartPolicy"]["Condition"].string();
    return restart == "none" || restart == "on-failure" || contains(service["Spec"]["Mode"].text(), "Job");
  }

  std::set<std::string> running;
  std::set<std::string> errors;
  size_t expected = 0;
  size_t failures = 0;
  bool complete = false;
};

void as_number(Node& value) {
  if (parse_number(value.text())) value = Node(JsonType::number, value.text());
}

/// `docker stack` reads the older, stricter version 3 of the format.
void adapt_service(Node& service) {
  for (const char* meaningless : {"depends_on", "pull_policy", "container_name", "restart"}) service.take(meaningless);
  for (auto& [index, port] : service["ports"].members()) {
    port.take("host_ip");
    as_number(port["published"]);
  }
  for (auto& [index, mount] : service["volumes"].members()) {
    mount["bind"].take("create_host_path");
    if (mount.at("tmpfs").at("size")) as_number(mount["tmpfs"]["size"]);
  }
  for (const char* kind : {"configs", "secrets"}) {
    for (auto& [index, use] : service[kind].members()) {
      const std::string mode = use.at("mode").text();
      if (mode.starts_with('0')) use["mode"] = Node(JsonType::number, cat(std::strtol(mode.c_str(), nullptr, 8)));
    }
  }
  if (Node memory = service.take("mem_limit")) service["deploy"]["resources"]["limits"]["memory"] = memory;
  if (Node cpus = service.take("cpus")) service["deploy"]["resources"]["limits"]["cpus"] = cpus;
  for (auto& [kind, amounts] : service["deploy"]["resources"].members()) {
    if (amounts.at("cpus")) amounts["cpus"] = amounts.at("cpus").text();
  }
}

Node as_version_3(Node model, const TemporaryFolder& folder) {
  model.take("name");
  model["version"] = "3.9";
  for (auto& [name, service] : model["services"].members()) {
    if (service.at("build")) throw Error(cat("A Swarm builds no images. Build and push that of ", name, " first."));
    adapt_service(service);
  }
  for (auto& [name, config] : model["configs"].members()) {
    const Node content = config.take("content");
    if (!content) continue;
    config["file"] = folder.write(random_hex(8), content.text());
    // A Swarm's config cannot change, so other content needs another name.
    config["name"] = cat(config.at("name").text(), '-', digest(content.text()).substr(0, 9));
  }
  return model;
}

}  // namespace

Fields<ServiceSummary> ServiceSummary::fields() {
  return {arg(&ServiceSummary::name, "name", "The service's name"),
          arg(&ServiceSummary::image, "image", "What its tasks run"),
          arg(&ServiceSummary::mode, "mode", "replicated, global or job"),
          arg(&ServiceSummary::replicas, "replicas", "How many tasks it should have"),
          arg(&ServiceSummary::running, "running", "How many run"),
          arg(&ServiceSummary::stack, "stack", "The stack that it belongs to"),
          arg(&ServiceSummary::last_update, "last_update", "How its last change went"),
          arg(&ServiceSummary::ports, "ports", "Those that it publishes")};
}

Fields<TaskSummary> TaskSummary::fields() {
  return {arg(&TaskSummary::slot, "slot", "Which replica it is"), arg(&TaskSummary::node, "node", "Where it runs"),
          arg(&TaskSummary::state, "state", "Such as running or failed"),
          arg(&TaskSummary::error, "error", "Why it failed")};
}

Fields<ServiceWithTasks> ServiceWithTasks::fields() {
  return extend<ServiceSummary, ServiceWithTasks>(
      {arg(&ServiceWithTasks::tasks, "tasks", "Those that should run, and the latest that failed"),
       arg(&ServiceWithTasks::tasks_left_out, "tasks_left_out", "How many more there are")});
}

ServiceSummary service_summary(Json service) {
  const Json spec = service["Spec"];
  Strings ports;
  for (const Json port : service["Endpoint"]["Ports"].items()) {
    ports.push_back(describe_port("", port["PublishedPort"].text(),
                                  cat(port["TargetPort"].text(), '/', port["Protocol"].string())));
  }
  const Json replicas = spec["Mode"]["Replicated"]["Replicas"];
  const char* mode = replicas ? "replicated" : "job";
  return {.name = text_in(spec["Name"]),
          .image = std::string(cut(spec["TaskTemplate"]["ContainerSpec"]["Image"].string(), '@').first),
          .mode = spec["Mode"]["Global"] ? "global" : mode,
          .replicas = (replicas ? replicas : service["ServiceStatus"]["DesiredTasks"]).integer(),
          .running = service["ServiceStatus"]["RunningTasks"].integer(),
          .stack = if_any(text_in(spec["Labels"][kSwarmStackLabel])),
          .last_update = if_any(text_in(service["UpdateStatus"]["State"])),
          .ports = if_any(ports)};
}

ServiceWithTasks with_tasks(const Work& work, Json service) {
  const JsonDocument nodes = work.engine.get("/nodes");
  std::map<std::string_view, std::string_view> node_names;
  for (const Json node : nodes.root().items())
    node_names[node["ID"].string()] = node["Description"]["Hostname"].string();
  const JsonDocument tasks = tasks_of(work, service);
  std::multimap<int64_t, Json, std::greater<>> newest_first;
  for (const Json task : tasks.root().items()) {
    if (task["DesiredState"].string() == "running" || has_failed(task))
      newest_first.emplace(number_in(task["Version"]["Index"]), task);
  }
  ServiceWithTasks shown{service_summary(service)};
  for (const auto& [version, task] : newest_first) {
    if (shown.tasks.size() == kTasksShown) break;
    shown.tasks.push_back({.slot = task["Slot"].integer(),
                           .node = if_any(std::string(node_names[task["NodeID"].string()])),
                           .state = text_in(task["Status"]["State"]),
                           .error = if_any(abridge(task["Status"]["Err"].string(), 300))});
  }
  shown.tasks_left_out = if_any(newest_first.size() - shown.tasks.size());
  return shown;
}

Strings service_reach(const Work& work, Json spec) {
  // What a task may have besides mounts and networks, which are judged as a Compose model's.
  static const std::set<std::string_view> confined{
      "Args",        "CapabilityDrop", "Command",         "Configs",    "DNSConfig", "Dir",       "Env",    "Groups",
      "Healthcheck", "Hostname",       "Hosts",           "Image",      "Init",      "Isolation", "Labels", "OpenStdin",
      "ReadOnly",    "Secrets",        "StopGracePeriod", "StopSignal", "Sysctls",   "TTY",       "User"};
  const Json task = spec["TaskTemplate"];
  Node model;
  Node service(JsonType::object);
  for (const auto [key, value] : task["ContainerSpec"].members()) {
    Node setting(value);
    std::erase_if(setting.members(),
                  [](const Node::Member& member) { return !member.value || member.value.text() == "false"; });
    if (key != "Mounts" && !confined.contains(key) && !if_set(setting.json()).absent()) service[key] = setting;
  }
  for (const Json mount : task["ContainerSpec"]["Mounts"].items()) {
    service["volumes"].push(Node(json_object({{"type", mount["Type"]}, {"source", mount["Source"]}})));
    if (mount["Type"].string() != "volume") continue;
    const Json driver = mount["VolumeOptions"]["DriverConfig"];
    model["volumes"][mount["Source"].string("unnamed")] =
        Node(json_object({{"driver", if_set(driver["Name"])}, {"driver_opts", if_set(driver["Options"])}}));
  }
  for (const Json networks : {task["Networks"], spec["Networks"]}) {
    for (const Json network : networks.items()) model["networks"][network["Target"].string()] = JsonType::object;
  }
  if (task["LogDriver"]["Name"]) service["logging"]["driver"] = task["LogDriver"]["Name"].string();
  model["services"][spec["Name"].string()] = service;
  return host_reach(work, model.json().parse().root(), true);
}

JsonDocument await_service(const Work& work, const std::string& id, Json before, Clock::time_point deadline,
                           bool rollback_asked) {
  std::set<std::string> running;
  Clock::time_point steady_since = Clock::now();
  for (std::string reported;; work.engine.pause(milliseconds(250))) {
    JsonDocument service = work.engine.get("/services/" + id);
    const std::string_view name = service["Spec"]["Name"].string();
    const Headcount count(work, service.root(), number_in(before["Version"]["Index"]));
    const Json update = service["UpdateStatus"];
    const std::string_view state = update.text() == before["UpdateStatus"].text() ? "" : update["State"].string();
    const auto failure = [&](std::string_view what) {
      return Error(
          cat(name, ": ", what, " Its tasks said: ",
              count.errors.empty() ? "nothing" : abridge(join({count.errors.begin(), count.errors.end()}, "; "), 2000),
              '.'));
    };
    if (std::exchange(running, count.running) != count.running || !count.complete) steady_since = Clock::now();
    const bool is_rolling = state == "updating" || state == "rollback_started";
    if (count.complete && !is_rolling && Clock::now() - steady_since >= kServiceSettleTime) {
      if (state == "rollback_completed" && !rollback_asked)
        throw failure("the update failed, and the Swarm has rolled it back.");
      return service;
    }
    if (state.ends_with("paused")) throw failure("the Swarm has paused the change, since a task failed.");
    if (!is_rolling && !count.complete && count.failures > kFailuresAllowed * count.expected)
      throw failure("its tasks keep failing.");
    const std::string progress = cat(count.running.size(), " of ", count.expected, " tasks run");
    if (Clock::now() > deadline) throw failure(cat("timeout_seconds has passed, and ", progress, '.'));
    if (std::exchange(reported, progress) != progress) work.report(cat(name, ": ", progress));
  }
}

void deploy_on_swarm(const Work& work, const std::string& stack, const Node& model, Clock::time_point deadline) {
  const std::string label = cat(kSwarmStackLabel, '=', stack);
  const JsonDocument before = swarm_services(work, label);
  const TemporaryFolder folder;
  run_against_engine(work,
                     {find_program("docker", "A Swarm stack"), "stack", "deploy", "--prune", "--with-registry-auth",
                      "--compose-file", "-", stack},
                     as_compose_file(as_version_3(model, folder)), deadline);
  const JsonDocument after = swarm_services(work, label);
  for (const Json service : after.root().items()) {
    Json earlier;
    for (const Json old : before.root().items()) {
      if (old["ID"].string() == service["ID"].string()) earlier = old;
    }
    await_service(work, std::string(service["ID"].string()), earlier, deadline);
  }
}

void remove_from_swarm(const Work& work, const std::string& stack) {
  const std::string label = cat(kSwarmStackLabel, '=', stack);
  if (!swarm_services(work, label).root()) return;  // The engine has left its Swarm, and the stack with it.
  const Clock::time_point deadline = Clock::now() + seconds(60);
  run_against_engine(work, {find_program("docker", "A Swarm stack"), "stack", "rm", stack}, "", deadline);
  // Its networks go only after its last task has, and until then the name cannot be deployed again.
  while (work.engine.get("/networks", {filter_by("label", label)}).root().size() > 0 && Clock::now() < deadline) {
    work.engine.pause(milliseconds(250));
  }
}

}  // namespace toolhost::containers
