// create_container
#include <re2/re2.h>

#include <cmath>

#include "engine/diagnosis.hpp"
#include "engine/ports.hpp"
#include "engine/registry.hpp"
#include "model/node.hpp"
#include "model/reach.hpp"
#include "tools/tools.hpp"

namespace toolhost::containers {
namespace {

struct CreateContainerInput : Named {
  std::string image;
  Strings command;
  std::map<std::string, std::string> env;
  Strings ports;
  Strings volumes;
  std::string network;
  std::string restart = "no";
  std::string user;
  std::string workdir;
  std::string health_command;
  std::optional<int64_t> memory_mb;
  std::optional<double> cpus;
  bool tty = false;
  bool init = false;
  bool start = true;
  bool privileged = false;
  Strings cap_add;
  Strings devices;
  std::string pid;
};

struct Created : ContainerState {
  MaybeStrings warnings{};

  static Fields<Created> fields() {
    return extend<ContainerState, Created>({arg(&Created::warnings, "warnings", "The engine's own")});
  }
};

/// As a Compose model has it.
Node mount_from(const std::string& text) {
  static const RE2 form("([^:]+):(/[^:]*)(?::(ro|rw))?");
  std::string source;
  std::string target;
  std::string mode;
  if (!RE2::FullMatch(cat(trim(text)), form, &source, &target, &mode) ||
      !(source.starts_with('/') || is_plain_name(source))) {
    throw Error(cat("volumes: write \"", abridge(text, 200),
                    "\" as VOLUME:/path or /folder:/path, with :ro after it for reading only."));
  }
  return Node(json_object({{"type", source.starts_with('/') ? "bind" : "volume"},
                           {"source", source},
                           {"target", target},
                           {"read_only", mode == "ro"}}));
}

/// The engine's PortBindings.
Node bindings_from(const Strings& ports) {
  static const RE2 form(R"((?:(?:([\d.]+|\[[\da-fA-F:.]+\]):)?(\d{1,5}):)?(\d{1,5})(?:/(tcp|udp|sctp))?)");
  Node bindings(JsonType::object);
  for (const std::string& text : ports) {
    std::string address;
    std::string outer;
    std::string inner;
    std::string protocol;
    if (!RE2::FullMatch(cat(trim(text)), form, &address, &outer, &inner, &protocol)) {
      throw Error(cat("ports: write \"", abridge(text, 80), "\" like 80, 8080:80, 0.0.0.0:8080:80 or 53:53/udp."));
    }
    if (address.starts_with('[')) address = address.substr(1, address.size() - 2);
    bindings[cat(inner, '/', protocol.empty() ? "tcp" : protocol)].push(
        Node(json_object({{"HostIp", address.empty() ? kLoopback : address}, {"HostPort", outer}})));
  }
  return bindings;
}

bool is_mode(std::string_view network) {
  return network.empty() || network == "bridge" || network == "none" || network == "host" || contains(network, ":");
}

/// The part of the request that could reach the host, as a Compose model.
JsonDocument model_of(const Work& work, const CreateContainerInput& in) {
  Node model;
  Node service(json_object({{"privileged", in.privileged},
                            {"cap_add", in.cap_add},
                            {"devices", in.devices},
                            {"pid", unless_empty(in.pid)}}));
  for (const std::string& text : in.volumes) {
    const Node mount = mount_from(text);
    if (mount.at("type").text() == "volume") model["volumes"][mount.at("source").text()] = JsonType::object;
    service["volumes"].push(mount);
  }
  if (!is_mode(in.network)) {
    model["networks"][work.engine.network(in.network)["Name"].string()] = JsonType::object;
  } else if (!in.network.empty()) {
    // Only a stack has services, so here this must not pass as one.
    service["network_mode"] = replace_all(in.network, "service:", "container:");
  }
  model["services"][in.name.empty() ? "container" : in.name] = service;
  return model.json().parse();
}

JsonText request_for(const CreateContainerInput& in) {
  const Node bindings = bindings_from(in.ports);
  JsonText exposed = json_object();
  for (const auto& [port, outer] : bindings.members()) exposed.add(port, json_object());
  Strings binds;
  for (const std::string& text : in.volumes) binds.emplace_back(trim(text));
  JsonText devices = json_array();
  for (const std::string& device : in.devices) {
    const auto [outer, inner] = cut(trim(device), ':');
    devices.push(json_object(
        {{"PathOnHost", outer}, {"PathInContainer", inner.empty() ? outer : inner}, {"CgroupPermissions", "rwm"}}));
  }
  const JsonText host = json_object({{"PortBindings", if_set(bindings.json())},
                                     {"Binds", if_set(binds)},
                                     {"NetworkMode", unless_empty(in.network)},
                                     {"RestartPolicy", json_object({{"Name", in.restart}})},
                                     {"Memory", if_set(in.memory_mb.value_or(0) * kMegabyte)},
                                     {"NanoCpus", if_set(std::llround(in.cpus.value_or(0) * kBillion))},
                                     {"Init", if_set(in.init)},
                                     {"Privileged", if_set(in.privileged)},
                                     {"CapAdd", if_set(in.cap_add)},
                                     {"Devices", if_set(devices)},
                                     {"PidMode", unless_empty(in.pid)}});
  const JsonText health =
      json_object({{"Test", json_array({"CMD-SHELL", in.health_command})}, {"Interval", 5 * kBillion}});
  return json_object({{"Image", checked_image(in.image)},
                      {"Cmd", if_set(in.command)},
                      {"Env", if_set(environment_list(in.env))},
                      {"User", unless_empty(in.user)},
                      {"WorkingDir", unless_empty(in.workdir)},
                      {"Tty", if_set(in.tty)},
                      {"ExposedPorts", if_set(exposed)},
                      {"Healthcheck", in.health_command.empty() ? JsonText() : health},
                      {"HostConfig", host}});
}

Preview preview_create_container(const Work& work, const CreateContainerInput& in) {
  const Strings reach = host_reach(work, model_of(work, in).root());
  const JsonText request = request_for(in);
  return guard_host({.command = cat("create the container ", in.name, in.name.empty() ? "" : " ", "from ", in.image),
                     .details = Mask().definition(request.parse().root(), Values::harmless).str(),
                     .identity = json_object({{"request", request}, {"start", in.start}, {"reach", reach}}).str()},
                    reach);
}

Created create(const Work& work, const CreateContainerInput& in) {
  const std::string name = in.name.empty() ? "" : checked_name("container", in.name);
  pull_if_missing(work, checked_image(in.image));
  const JsonDocument model = model_of(work, in);
  if (host_reach(work, model.root()) != strings_in(JsonDocument(work.caller.previewed)["reach"])) {
    throw Error("What its mounts or networks lead to has changed since the check. Nothing was made; call again.");
  }
  make_app_folders(work, model.root());
  // From here on it is made whole, or removed again.
  const Engine engine = work.uncancellable().engine;
  const JsonDocument made = engine.post("/containers/create", {{"name", name}}, request_for(in));
  try {
    if (in.start) engine.post(container_path(made.root(), "/start"));
  } catch (const Refusal& refusal) {
    engine.remove(container_path(made.root()), {{"force", "1"}});
    throw Error(cat("The container could not start, and was removed again. ", refusal.what()));
  }
  return {container_state(engine.get(container_path(made.root(), "/json")).root()),
          if_any(strings_in(made["Warnings"]))};
}

}  // namespace

void declare_create_tool(Plugin& plugin, const Context& context) {
  using In = CreateContainerInput;
  plugin
      .tool(
          "create_container",
          "Creates and starts one container, like docker run, and pulls its image if need be. For an app that should "
          "last, prefer deploy_app or deploy_stack. Whatever reaches the host needs an admin.",
          arg(&In::image, "image", "Such as nginx:1.27").not_empty(),
          arg_of<In>(&In::name, "name", "The container's name").optional(),
          arg(&In::command, "command", "The program and its arguments; by default the image's").optional(),
          arg(&In::env, "env", "Environment variables").secret().optional(),
          arg(&In::ports, "ports", "Such as 8080:80, on loopback; 0.0.0.0:8080:80 opens it to the network").optional(),
          arg(&In::volumes, "volumes", "Such as data:/var/lib/app or /srv/files:/files:ro").optional(),
          arg(&In::network, "network", "A network's name, or none or host").optional(),
          arg(&In::restart, "restart", "When the engine starts it again")
              .one_of({"no", "on-failure", "unless-stopped", "always"})
              .optional(),
          arg(&In::user, "user", "The user, or user:group, that it runs as").optional(),
          arg(&In::workdir, "workdir", "The folder that it starts in").optional(),
          arg(&In::health_command, "health_command", "A shell command that succeeds while it is healthy").optional(),
          arg(&In::memory_mb, "memory_mb", "Its limit in megabytes").range(6, 1e8),
          arg(&In::cpus, "cpus", "Its limit in cores").range(0.01, 4096),
          arg(&In::tty, "tty", "Gives it a terminal").optional(),
          arg(&In::init, "init", "Runs it under an init that passes on signals").optional(),
          arg(&In::start, "start", "false only creates it").optional(),
          arg(&In::privileged, "privileged", "Gives it root on the host").optional(),
          arg(&In::cap_add, "cap_add", "Capabilities, such as NET_ADMIN").optional(),
          arg(&In::devices, "devices", "The host's devices, such as /dev/dri").optional(),
          arg(&In::pid, "pid", "host shows it the host's processes").one_of({"", "host"}).optional(), wait_arg<In>(),
          machine_arg<In>())
      .mutates()
      .preview(on_engine(context, preview_create_container))
      .run(at_length(context, "create container", create));
}

}  // namespace toolhost::containers
