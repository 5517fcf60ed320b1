// The tools that start, stop, change and remove a container.
#include <cmath>

#include "engine/diagnosis.hpp"
#include "tools/tools.hpp"

namespace toolhost::containers {
namespace {

struct Stopping : Named {
  std::optional<int> timeout_seconds;
};

struct Pausing : Named {
  bool paused = true;
};

struct Renaming : Named {
  std::string new_name;
};

struct Limits : Named {
  std::optional<int64_t> memory_mb;
  std::optional<double> cpus;
  std::optional<int64_t> processes;
  std::optional<std::string> restart;
};

struct RemoveContainerInput : Named {
  bool force = false;
};

struct Limited : ContainerState {
  std::optional<int64_t> memory_mb{};
  std::optional<double> cpus{};
  std::optional<int64_t> processes{};
  MaybeText restart{};

  static Fields<Limited> fields() {
    return extend<ContainerState, Limited>({arg(&Limited::memory_mb, "memory_mb", "The new limit on memory"),
                                            arg(&Limited::cpus, "cpus", "The new limit in cores"),
                                            arg(&Limited::processes, "processes", "The new limit on processes"),
                                            arg(&Limited::restart, "restart", "The new restart policy")});
  }
};

struct RemovedContainer : Removed {
  MaybeStrings volumes_kept{};

  static Fields<RemovedContainer> fields() {
    return extend<Removed, RemovedContainer>(
        {arg(&RemovedContainer::volumes_kept, "volumes_kept", "The volumes that it had")});
  }
};

/// Posts to the container, and gives its state after that.
ContainerState act(const Work& work, Json container, std::string_view action, const Pairs& query = {},
                   const JsonText& body = {}) {
  // A stop says nothing for as long as the container may take.
  work.engine.send({.method = "POST",
                    .path = container_path(container, action),
                    .query = query,
                    .body = body,
                    .silence = work.task != nullptr ? std::nullopt : Request().silence});
  const JsonDocument after = work.engine.find(container_path(container, "/json"));
  if (after.root()) return container_state(after.root());
  return {.name = container_name(container), .id = short_id(container["Id"].string()), .state = "removed"};
}

ContainerState start(const Work& work, const Named& in) {
  const JsonDocument container = work.engine.container(in.name);
  return act(work, container.root(), container["State"]["Paused"].is_true() ? "/unpause" : "/start");
}

Pairs grace_of(const Stopping& in) { return {{"t", in.timeout_seconds ? cat(*in.timeout_seconds) : ""}}; }

ContainerState stop(const Work& work, const Stopping& in) {
  return act(work, work.engine.container(in.name).root(), "/stop", grace_of(in));
}

/// The engine deletes such a container, with its files, when it stops.
Preview preview_stop(const Work& work, const Stopping& in) {
  const JsonDocument container = work.engine.container(in.name);
  if (!container["HostConfig"]["AutoRemove"].is_true()) return {};
  return {.command = cat("stop ", container_name(container.root()),
                         ", which deletes it and its unnamed volumes, since it was started with --rm"),
          .effect = Effect::destructive,
          .role = Role::admin};
}

/// Docker spares such a container in a restart, and Podman may not.
Preview preview_restart(const Work& work, const Stopping& in) {
  const JsonDocument container = work.engine.container(in.name);
  if (container["HostConfig"]["AutoRemove"].is_true() && work.engine.is_podman()) {
    throw Error(cat(container_name(container.root()),
                    " was started with --rm, so Podman may delete it and its unnamed volumes in a restart. Back up "
                    "what you need, then stop it and create it anew."));
  }
  return {};
}

ContainerState restart(const Work& work, const Stopping& in) {
  return act(work, work.engine.container(in.name).root(), "/restart", grace_of(in));
}

ContainerState pause(const Work& work, const Pausing& in) {
  const JsonDocument container = work.engine.container(in.name);
  if (container["State"]["Paused"].is_true() == in.paused) return container_state(container.root());
  return act(work, container.root(), in.paused ? "/pause" : "/unpause");
}

ContainerState rename(const Work& work, const Renaming& in) {
  return act(work, work.engine.container(in.name).root(), "/rename",
             {{"name", checked_name("container", in.new_name)}});
}

Limited limit(const Work& work, const Limits& in) {
  const JsonDocument container = work.engine.container(in.name);
  JsonText limits = json_object({{"PidsLimit", in.processes}});
  // The engine refuses a limit above the one on memory and swap together, which is twice the memory by default.
  if (in.memory_mb) limits.add("Memory", *in.memory_mb * kMegabyte).add("MemorySwap", 2 * *in.memory_mb * kMegabyte);
  if (in.cpus) limits.add("NanoCpus", std::llround(*in.cpus * kBillion));
  if (in.restart) limits.add("RestartPolicy", json_object({{"Name", *in.restart}}));
  if (if_set(limits).absent()) throw Error("Give at least one of memory_mb, cpus, processes and restart.");
  return {act(work, container.root(), "/update", {}, limits), in.memory_mb, in.cpus, in.processes, in.restart};
}

Preview preview_remove_container(const Work& work, const RemoveContainerInput& in) {
  const JsonDocument container = work.engine.container(in.name);
  const std::string name = container_name(container.root());
  if (container["State"]["Running"].is_true() && !in.force)
    throw Error(cat(name, " is running. Stop it first, or give force."));
  return {.command = cat(in.force ? "kill and remove" : "remove", " the container ", name),
          .details = cat("image: ", container["Config"]["Image"].string(), "\nIts own files go, and its volumes stay."),
          .identity = std::string(container["Id"].string())};
}

RemovedContainer remove(const Work& work, const RemoveContainerInput& in) {
  const JsonDocument container = work.engine.container(work.caller.previewed);
  work.engine.remove(container_path(container.root()), {{"force", in.force ? "1" : ""}});
  Strings volumes;
  for (const Json mount : container["Mounts"].items()) {
    if (mount["Type"].string() == "volume") volumes.emplace_back(mount["Name"].string());
  }
  return {{container_name(container.root())}, if_any(volumes)};
}

ToolBuilder<Stopping> stopping_tool(Plugin& plugin, std::string_view name, std::string_view description) {
  return plugin
      .tool(name, description, container_arg<Stopping>(),
            arg(&Stopping::timeout_seconds, "timeout_seconds", "How long it may take before it is killed; usually 10")
                .range(0, 3600),
            wait_arg<Stopping>(), machine_arg<Stopping>())
      .mutates();
}

}  // namespace

void declare_container_tools(Plugin& plugin, const Context& context) {
  plugin.tool("start_container", "Starts a container that is stopped or paused.", container_arg(), machine_arg())
      .mutates()
      .rank(kUdonRank)
      .preview(on_engine(context, as_given<Named>))
      .run(on_engine(context, start));

  stopping_tool(plugin, "stop_container", "Stops a container. Its files stay.")
      .rank(kEverydayRank)
      .preview(on_engine(context, preview_stop))
      .run(at_length(context, "stop container", stop));

  stopping_tool(plugin, "restart_container", "Stops a container and starts it again.")
      .rank(kEverydayRank)
      .preview(on_engine(context, preview_restart))
      .run(at_length(context, "restart container", restart));

  plugin
      .tool("pause_container", "Freezes a container's processes, or lets them go on.", container_arg<Pausing>(),
            arg(&Pausing::paused, "paused", "false resumes it").optional(), machine_arg<Pausing>())
      .mutates()
      .preview(on_engine(context, as_given<Pausing>))
      .run(on_engine(context, pause));

  plugin
      .tool("rename_container", "Gives a container another name.", container_arg<Renaming>(),
            arg(&Renaming::new_name, "new_name", "The name that it gets"), machine_arg<Renaming>())
      .mutates()
      .preview(on_engine(context, as_given<Renaming>))
      .run(on_engine(context, rename));

  plugin
      .tool("limit_container",
            "Sets a container's limits on memory, CPU and processes, or its restart policy, while it runs. A stack's "
            "container loses them when it is made anew.",
            container_arg<Limits>(), arg(&Limits::memory_mb, "memory_mb", "Megabytes of memory").range(6, 1e8),
            arg(&Limits::cpus, "cpus", "How many cores, such as 0.5").range(0.01, 4096),
            arg(&Limits::processes, "processes", "The most processes and threads").range(1, 1e7),
            arg(&Limits::restart, "restart", "When the engine starts it again")
                .one_of({"no", "on-failure", "unless-stopped", "always"}),
            machine_arg<Limits>())
      .mutates()
      .preview(on_engine(context, as_given<Limits>))
      .run(on_engine(context, limit));

  plugin
      .tool("remove_container", "Deletes a container and its own files. Its volumes stay.",
            container_arg<RemoveContainerInput>(),
            arg(&RemoveContainerInput::force, "force", "Kills it if it runs").optional(),
            machine_arg<RemoveContainerInput>())
      .destructive()
      .rank(kUdonRank)
      .preview(on_engine(context, preview_remove_container))
      .run(on_engine(context, remove));
}

}  // namespace toolhost::containers
