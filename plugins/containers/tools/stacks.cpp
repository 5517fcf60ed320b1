// The tools for stacks.
#include <algorithm>

#include "stacks/deploy.hpp"
#include "stacks/mounts.hpp"
#include "tools/tools.hpp"

namespace toolhost::containers {
namespace {

struct Waiting : Named {
  int timeout_seconds = 120;
};

struct RemoveStackInput : Named {
  Strings volumes;
};

struct ListedStack {
  static constexpr std::string_view kPlural = "stacks";
  std::string name{};
  int64_t running = 0;
  int64_t containers = 0;
  std::optional<bool> swarm{};
  std::string made_by{};
  std::optional<bool> unfinished{};

  static Fields<ListedStack> fields() {
    return {arg(&ListedStack::name, "name", "The stack's name"),
            arg(&ListedStack::running, "running", "How many of its containers or tasks run"),
            arg(&ListedStack::containers, "containers", "How many it has"),
            arg(&ListedStack::swarm, "swarm", "It runs on a Swarm"),
            arg(&ListedStack::made_by, "made_by", "toolhost, or something else"),
            arg(&ListedStack::unfinished, "unfinished", "A deployment is under way, or was cut off")};
  }
};

struct ShownStack : StackState {
  Strings volumes{};
  MaybeStrings deployed{};
  std::optional<bool> unfinished{};
  std::optional<JsonText> definition{};
  MaybeText file{};

  static Fields<ShownStack> fields() {
    return extend<StackState, ShownStack>(
        {arg(&ShownStack::volumes, "volumes", "Its named volumes"),
         arg(&ShownStack::deployed, "deployed", "When each version was deployed; the last one runs"),
         arg(&ShownStack::unfinished, "unfinished", "A deployment is under way, or was cut off"),
         arg(&ShownStack::definition, "definition", "The resolved Compose model, with detail"),
         arg(&ShownStack::file, "file", "The Compose file of a stack that was made elsewhere")});
  }
};

struct RemovedStack : Removed {
  Strings volumes_deleted{};
  Strings volumes_kept{};

  static Fields<RemovedStack> fields() {
    return extend<Removed, RemovedStack>(
        {arg(&RemovedStack::volumes_deleted, "volumes_deleted", "Those that were named"),
         arg(&RemovedStack::volumes_kept, "volumes_kept", "The others")});
  }
};

Listed<ListedStack> list_stacks(const Work& work, const Listing& in) {
  std::map<std::string, ListedStack> stacks;
  for (const auto& [name, record] : all_records(work)) {
    stacks[name] = {.swarm = if_any(record.swarm), .made_by = "toolhost", .unfinished = if_any(record.unfinished)};
  }
  const JsonDocument containers = work.engine.containers(kProjectLabel);
  for (const Json container : containers.root().items()) {
    if (!is_service_container(container)) continue;
    ListedStack& stack = stacks[text_in(container["Labels"][kProjectLabel])];
    stack.running += container["State"].string() == "running" ? 1 : 0;
    ++stack.containers;
  }
  const JsonDocument services = swarm_services(work, kSwarmStackLabel);
  for (const Json service : services.root().items()) {
    ListedStack& stack = stacks[text_in(service["Spec"]["Labels"][kSwarmStackLabel])];
    stack.running += number_in(service["ServiceStatus"]["RunningTasks"]);
    stack.containers += number_in(service["ServiceStatus"]["DesiredTasks"]);
    stack.swarm = true;
  }
  Page page(in);
  for (auto& [name, stack] : stacks) {
    stack.name = name;
    if (stack.made_by.empty()) stack.made_by = "something else";
    page.add(name);
  }
  return page.rows([&](const std::string& name, Json /*item*/) { return stacks.at(name); });
}

Strings volumes_of(const Work& work, const Stack& stack) {
  const std::string label = cat(stack.on_swarm() ? kSwarmStackLabel : kProjectLabel, '=', stack.name);
  const JsonDocument found = work.engine.get("/volumes", {filter_by("label", label)});
  Strings names;
  for (const Json volume : found["Volumes"].items()) names.emplace_back(volume["Name"].string());
  std::ranges::sort(names);
  return names;
}

ShownStack show_stack(const Work& work, const Named& in) {
  const Stack stack = Stack::find(work, in.name);
  Strings times;
  for (const Revision& revision : stack.record.revisions) times.push_back(revision.time);
  ShownStack shown{stack_state(work, stack.name), volumes_of(work, stack), if_any(times),
                   if_any(stack.record.unfinished)};
  if (in.detail && !times.empty()) {
    shown.definition = shown_model(stack.record.revisions.back().model, values_shown(in));
  }
  for (const Json container : stack.containers.root().items()) {
    if (stack.version == 0 && !shown.file)
      shown.file = if_any(text_in(container["Labels"]["com.docker.compose.project.config_files"]));
  }
  return shown;
}

PlanSummary plan_stack(const Work& work, const Wish& in) { return make_plan(work, in, Intent::either).summary(); }
Preview preview_deployment(const Work& work, const Wish& in) { return make_plan(work, in, Intent::deploy).preview(); }
Preview preview_update_stack(const Work& work, const Wish& in) { return make_plan(work, in, Intent::update).preview(); }
Preview preview_rollback_stack(const Work& work, const Waiting& in) {
  return plan_rollback(work, in.name, in.timeout_seconds).preview();
}

Preview preview_on_swarm(const Work& work, const Wish& in) {
  Wish wish = in;
  wish.swarm = true;
  return make_plan(work, wish, Intent::either).preview();
}

template <class Input>
Deployed deploy_previewed(const Work& work, const Input& /*in*/) {
  return deploy(work, from_json<Plan>(JsonDocument(work.caller.previewed).root()));
}

StackState start_or_stop(const Work& work, const Waiting& in, const std::string& command) {
  const Stack stack = Stack::find(work, in.name);
  if (stack.on_swarm())
    throw Error("A Swarm keeps its stacks running. Use scale_swarm_service, with 0 replicas to stop one.");
  if (!stack.is_on_engine())
    throw Error(cat("The containers of ", stack.name, " are gone. update_stack makes them anew."));
  const Fd lock = lock_stack(work, stack.name);
  const Clock::time_point deadline = Clock::now() + seconds(in.timeout_seconds);
  run_compose(work, stack.name, {command}, {}, deadline);
  if (command == "start") await_health(work, stack.name, deadline);
  return stack_state(work, stack.name);
}

StackState start_stack(const Work& work, const Waiting& in) { return start_or_stop(work, in, "start"); }
StackState stop_stack(const Work& work, const Waiting& in) { return start_or_stop(work, in, "stop"); }

LogText stack_logs(const Work& work, const LogReading& in) {
  const Stack stack = Stack::find(work, in.name);
  std::vector<LogSource> sources;
  for (const Json listed : stack.containers.root().items()) {
    sources.push_back(LogSource::of_container(work.engine.get(container_path(listed, "/json")).root()));
  }
  for (const Json service : stack.services.root().items()) sources.push_back(LogSource::of_service(service));
  std::ranges::sort(sources, {}, &LogSource::name);
  return read_logs(work, sources, in).text();
}

/// Their full names. Throws Error for one that is not the stack's.
Strings volumes_to_delete(const Work& work, const Stack& stack, const Strings& asked) {
  const Strings own = volumes_of(work, stack);
  Strings names;
  for (const std::string& given : asked) {
    auto found = std::ranges::find(own, trim(given));
    if (found == own.end()) found = std::ranges::find(own, cat(stack.name, '_', trim(given)));
    if (found == own.end())
      throw Error(cat("The stack has no volume \"", abridge(given, 80),
                      "\". It has: ", own.empty() ? "none" : join(own, ", "), '.'));
    if (std::ranges::count(names, *found) == 0) names.push_back(*found);
  }
  return names;
}

Preview preview_remove_stack(const Work& work, const RemoveStackInput& in) {
  const Stack stack = Stack::find(work, in.name);
  Strings parts;
  for (const Json container : stack.containers.root().items()) parts.push_back(container_name(container));
  for (const Json service : stack.services.root().items()) parts.emplace_back(service["Spec"]["Name"].string());
  std::ranges::sort(parts);
  const Strings volumes = volumes_to_delete(work, stack, in.volumes);
  return {.command = cat("remove the stack ", stack.name, volumes.empty() ? "" : ", and delete all data in ",
                         join(volumes, ", ")),
          .details = cat("It has: ", join(parts, ", "), "\nOther volumes, data folders and secrets stay.")};
}

RemovedStack remove_stack(const Work& work, const RemoveStackInput& in) {
  const Fd lock = lock_stack(work, stack_name(in.name));
  Stack stack = Stack::find(work, in.name);
  const Strings volumes = volumes_to_delete(work, stack, in.volumes);
  take_down(work, stack.name, stack.on_swarm());
  for (const std::string& volume : volumes)
    work.engine.send({.method = "DELETE", .path = "/volumes/" + volume, .silence = std::nullopt});
  Strings kept = volumes_of(work, stack);
  for (const auto& [place, name] : unnamed_volumes(stack)) {
    if (std::ranges::count(kept, name) + std::ranges::count(volumes, name) == 0) kept.push_back(name);
  }
  stack.record = {};
  stack.save(work);
  return {{stack.name}, volumes, kept};
}

template <class Input>
Arg<Input> timeout_arg() {
  return arg(&Input::timeout_seconds, "timeout_seconds", "How long the services may take, once their images are there")
      .range(3, 3600)
      .optional();
}

/// The arguments of a Wish, without those in `left_out`.
Fields<Wish> wish_fields(const Strings& left_out) {
  Fields<Wish> fields{
      arg(&Wish::stack, "stack", "The stack's name; a single app's own by default").optional(),
      arg(&Wish::apps, "apps", "Catalog apps. They share a network, on which each is reached by its name").optional(),
      arg(&Wish::compose, "compose", "The text of a Compose file").secret().optional(),
      arg(&Wish::file, "file", "A Compose file, or its folder, within the roots").optional(),
      arg(&Wish::variables, "variables", "Values for each ${NAME} in the file or the apps").secret().optional(),
      arg(&Wish::env, "env",
          R"(Variables to set, as {"SERVICE.NAME": "value"}. In a value, {{url:SERVICE}} is that service's address, and )"
          "{{secret:NAME}} a generated secret, the same wherever the stack uses that name")
          .secret()
          .optional(),
      arg(&Wish::images, "images", R"(Other images, as {"SERVICE": "nginx:1.27"})").optional(),
      arg(&Wish::ports, "ports", R"(Ports to publish, as {"SERVICE.80": 8080}; 0 publishes none)").optional(),
      arg(&Wish::volumes, "volumes", "Volumes to mount; name one twice to share it").optional(),
      arg(&Wish::bind_address, "bind_address",
          "Where ports are published; 0.0.0.0 opens them to the network. By default loopback")
          .optional(),
      arg(&Wish::swarm, "swarm", "Plans it for the Swarm").optional(),
      arg(&Wish::pull, "pull", "Pulls the newest image of each tag").optional(),
      timeout_arg<Wish>(),
      wait_arg<Wish>(),
      machine_arg<Wish>()};
  std::erase_if(fields.list, [&](const Field& field) { return std::ranges::count(left_out, field.name) > 0; });
  return fields;
}

void declare_deployments(Plugin& plugin, const Context& context) {
  const auto tool = [&](std::string_view name, std::string_view description, const Strings& left_out) {
    return ToolBuilder<Wish>(plugin.host(), name, description, wish_fields(left_out));
  };
  const auto run = at_length(context, "deploy stack", deploy_previewed<Wish>);

  tool("plan_stack",
       "Shows exactly what deploy_app, deploy_stack or update_stack would do with the same arguments: services, ports, "
       "volumes, changes, and whatever reaches the host. It changes nothing.",
       {"timeout_seconds", "wait_seconds"})
      .read_only()
      .role(Role::operator_)
      .rank(kEverydayRank)
      .run(on_engine(context, plan_stack));

  tool("deploy_app",
       "Installs one or more apps from the catalog as one stack, with free ports and generated passwords, and waits "
       "until "
       "they are healthy. If one fails, it says why and removes them again.",
       {"compose", "file", "swarm"})
      .mutates()
      .rank(kUdonRank)
      .preview(on_engine(context, preview_deployment))
      .run(run);

  tool("deploy_stack",
       "Deploys a new stack from a Docker Compose file, and waits until its services are healthy. If one fails, it "
       "says why "
       "and removes them again. Whatever reaches the host needs an admin.",
       {"apps", "swarm"})
      .mutates()
      .rank(kEverydayRank)
      .preview(on_engine(context, preview_deployment))
      .run(run);

  tool("update_stack",
       "Changes a stack, and rolls back if it turns unhealthy. Without apps, compose or file, it changes only what the "
       "other "
       "arguments name. With one of them, that and the other arguments replace the whole definition.",
       {"swarm"})
      .mutates()
      .rank(kEverydayRank)
      .preview(on_engine(context, preview_update_stack))
      .run(run);

  tool("deploy_swarm_stack",
       "Deploys or updates a stack on a Docker Swarm, from a Compose file or catalog apps, and waits until its tasks "
       "run.",
       {"swarm", "pull"})
      .mutates()
      .preview(on_engine(context, preview_on_swarm))
      .run(run);
}

ToolBuilder<Waiting> waiting_tool(Plugin& plugin, std::string_view name, std::string_view description) {
  return plugin
      .tool(name, description, name_arg<Waiting>("stack", "The stack's name"), timeout_arg<Waiting>(),
            wait_arg<Waiting>(), machine_arg<Waiting>())
      .mutates();
}

}  // namespace

void declare_stack_tools(Plugin& plugin, const Context& context) {
  constexpr std::string_view kStack = "The stack's name";
  list_tool(plugin, "list_stacks", "Lists Compose and Swarm stacks, also those that toolhost did not deploy.")
      .rank(kEverydayRank)
      .run(on_engine(context, list_stacks));

  inspect_tool(plugin, context, "show_stack", "Shows a stack's services with their state and ports, and its volumes.",
               name_arg("stack", kStack))
      .run(on_engine(context, show_stack));

  declare_deployments(plugin, context);

  waiting_tool(plugin, "rollback_stack",
               "Takes a stack back to its version before the last update, with the very images that it ran.")
      .preview(on_engine(context, preview_rollback_stack))
      .run(at_length(context, "rollback stack", deploy_previewed<Waiting>));

  waiting_tool(plugin, "start_stack", "Starts a stack's containers, and waits until they are healthy.")
      .preview(on_engine(context, as_given<Waiting>))
      .run(at_length(context, "start stack", start_stack));

  waiting_tool(plugin, "stop_stack", "Stops a stack's containers. Nothing is deleted.")
      .preview(on_engine(context, as_given<Waiting>))
      .run(at_length(context, "stop stack", stop_stack));

  log_tool(plugin, "stack_logs", "Reads the logs of all of a stack's services, merged by time.",
           name_arg<LogReading>("stack", kStack))
      .run(on_engine(context, stack_logs));

  plugin
      .tool("remove_stack",
            "Removes a stack's containers and networks. Its volumes stay, apart from those that are named.",
            name_arg<RemoveStackInput>("stack", kStack),
            arg(&RemoveStackInput::volumes, "delete_volumes", "Volumes of the stack to delete for good").optional(),
            wait_arg<RemoveStackInput>(), machine_arg<RemoveStackInput>())
      .destructive()
      .preview(on_engine(context, preview_remove_stack))
      .run(at_length(context, "remove stack", remove_stack));
}

}  // namespace toolhost::containers
