// The tools for networks.
#include "model/reach.hpp"
#include "tools/tools.hpp"

namespace toolhost::containers {
namespace {

struct CreateNetworkInput : Named {
  std::string driver = "bridge";
  bool internal = false;
  std::string subnet;
  std::map<std::string, std::string> options;
};

struct Link : Named {
  std::string container;
  Strings aliases;
};

struct NetworkSummary {
  static constexpr std::string_view kPlural = "networks";
  std::string name{};
  std::string id{};
  std::string driver{};
  MaybeStrings subnets{};
  std::optional<bool> internal{};
  MaybeText stack{};

  static Fields<NetworkSummary> fields() {
    return {arg(&NetworkSummary::name, "name", "The network's name"),
            arg(&NetworkSummary::id, "id", "The start of its id"),
            arg(&NetworkSummary::driver, "driver", "Such as bridge or overlay"),
            arg(&NetworkSummary::subnets, "subnets", "Its ranges of addresses"),
            arg(&NetworkSummary::internal, "internal", "It has no way out"),
            arg(&NetworkSummary::stack, "stack", "The stack that it belongs to")};
  }
};

struct InspectedNetwork : NetworkSummary {
  Texts containers{};
  std::optional<JsonText> detail{};

  static Fields<InspectedNetwork> fields() {
    return extend<NetworkSummary, InspectedNetwork>(
        {arg(&InspectedNetwork::containers, "containers", "The address of each container on it"),
         arg(&InspectedNetwork::detail, "detail", "The engine's whole record")});
  }
};

struct Linked {
  std::string container{};
  Strings networks{};

  static Fields<Linked> fields() {
    return {arg(&Linked::container, "container", "The container's name"),
            arg(&Linked::networks, "networks", "Those that it is on now")};
  }
};

NetworkSummary network_summary(const std::string& name, Json network) {
  Strings subnets;
  for (const Json range : network["IPAM"]["Config"].items()) subnets.emplace_back(range["Subnet"].string());
  return {.name = name,
          .id = short_id(network["Id"].string()),
          .driver = text_in(network["Driver"]),
          .subnets = if_any(subnets),
          .internal = if_any(network["Internal"].is_true()),
          .stack = if_any(text_in(network["Labels"][kProjectLabel]))};
}

Listed<NetworkSummary> list_networks(const Work& work, const Listing& in) {
  const JsonDocument networks = work.engine.get("/networks");
  Page page(in);
  for (const Json network : networks.root().items()) page.add(std::string(network["Name"].string()), network);
  return page.rows(network_summary);
}

InspectedNetwork inspect_network(const Work& work, const Named& in) {
  const JsonDocument network = work.engine.network(in.name);
  Texts members;
  for (const auto [id, member] : network["Containers"].members())
    members.emplace(member["Name"].string(id), member["IPv4Address"].string());
  return {network_summary(text_in(network["Name"]), network.root()), members, detail_of(network.root(), in)};
}

Preview preview_create_network(const Work& /*work*/, const CreateNetworkInput& in) {
  const JsonText network = json_object(
      {{"driver", in.driver}, {"driver_opts", if_set(to_json(in.options))}, {"subnet", unless_empty(in.subnet)}});
  return guard_host({},
                    unconfined_settings(json_object({{"networks", json_object({{in.name, network}})}}).parse().root()));
}

NetworkSummary create_network(const Work& work, const CreateNetworkInput& in) {
  const std::string name = checked_name("network", in.name);
  const JsonText ranges = json_object({{"Config", json_array({json_object({{"Subnet", trim(in.subnet)}})})}});
  work.engine.post("/networks/create", {},
                   json_object({{"Name", name},
                                {"CheckDuplicate", true},
                                {"Driver", in.driver},
                                {"Internal", in.internal},
                                {"Attachable", in.driver == "overlay"},
                                {"Options", to_json(in.options)},
                                {"IPAM", in.subnet.empty() ? JsonText() : ranges}}));
  return network_summary(name, work.engine.network(name).root());
}

Preview preview_connection(const Work& work, const Link& in) {
  const std::string why = network_reach(work.engine.network(in.name).root());
  return guard_host({}, why.empty() ? Strings() : Strings{why});
}

Linked change_link(const Work& work, const Link& in, std::string_view action) {
  const JsonDocument network = work.engine.network(in.name);
  const JsonDocument container = work.engine.container(in.container);
  work.engine.post(cat("/networks/", network["Id"].string(), action), {},
                   json_object({{"Container", container["Id"]},
                                {"EndpointConfig", json_object({{"Aliases", if_set(in.aliases)}})}}));
  const JsonDocument after = work.engine.get(container_path(container.root(), "/json"));
  return {container_name(container.root()), keys_in(after["NetworkSettings"]["Networks"])};
}

Linked connect(const Work& work, const Link& in) { return change_link(work, in, "/connect"); }
Linked disconnect(const Work& work, const Link& in) { return change_link(work, in, "/disconnect"); }

Preview preview_remove_network(const Work& work, const Named& in) {
  const JsonDocument network = work.engine.network(in.name);
  const std::string_view name = network["Name"].string();
  // The engine lets a stopped container lose its network, after which that cannot start.
  if (const Strings users = containers_using(work, "network", name); !users.empty()) {
    throw Error(cat("The network ", name, " is used by ", abridge(join(users, ", "), 1000),
                    ". Disconnect or remove them first."));
  }
  return {.command = cat("remove the network ", name), .identity = std::string(network["Id"].string())};
}

Removed remove_network(const Work& work, const Named& in) {
  work.engine.remove("/networks/" + work.caller.previewed);
  return {std::string(trim(in.name))};
}

}  // namespace

void declare_network_tools(Plugin& plugin, const Context& context) {
  constexpr std::string_view kNetwork = "The network's name or id";
  list_tool(plugin, "list_networks", "Lists container networks.").run(on_engine(context, list_networks));

  inspect_tool(plugin, context, "inspect_network",
               "Shows a container network, and the containers on it with their addresses.",
               name_arg("network", kNetwork))
      .run(on_engine(context, inspect_network));

  plugin
      .tool("create_network",
            "Creates a network on which containers reach each other by name. A subnet, options or a driver other than "
            "bridge and overlay change the host's networking, and need an admin.",
            name_arg<CreateNetworkInput>("name", "The network's name"),
            arg(&CreateNetworkInput::driver, "driver", "overlay spans a Swarm").not_empty().optional(),
            arg(&CreateNetworkInput::internal, "internal", "Gives it no way out").optional(),
            arg(&CreateNetworkInput::subnet, "subnet", "Such as 172.30.0.0/24; by default a free one").optional(),
            arg(&CreateNetworkInput::options, "options", "The driver's options").optional(),
            machine_arg<CreateNetworkInput>())
      .mutates()
      .rank(kUdonRank)
      .preview(on_engine(context, preview_create_network))
      .run(on_engine(context, create_network));

  plugin
      .tool("connect_network", "Connects a container to a network.", name_arg<Link>("network", kNetwork),
            arg(&Link::container, "container", "The container's name or id"),
            arg(&Link::aliases, "aliases", "More names for it on that network").optional(), machine_arg<Link>())
      .mutates()
      .preview(on_engine(context, preview_connection))
      .run(on_engine(context, connect));

  plugin
      .tool("disconnect_network", "Takes a container off a network.", name_arg<Link>("network", kNetwork),
            arg(&Link::container, "container", "The container's name or id"), machine_arg<Link>())
      .mutates()
      .preview(on_engine(context, as_given<Link>))
      .run(on_engine(context, disconnect));

  plugin
      .tool("remove_network", "Removes a network that no container uses.", name_arg("network", kNetwork), machine_arg())
      .destructive()
      .preview(on_engine(context, preview_remove_network))
      .run(on_engine(context, remove_network));
}

}  // namespace toolhost::containers
