// Tailscale, through its own command.
#include "areas.hpp"

namespace toolhost::host {
namespace {

struct Up : OnMachine {
  std::string auth_key;
};

struct Serve : OnMachine {
  std::optional<int> port;
  int https_port = 443;
  std::string path = "/";
  bool off = false;
};

struct Device {
  static constexpr const char* kPlural = "peers";
  MaybeText name, dns_name, os;
  Words addresses;
  bool online = false, is_exit_node = false, offers_exit = false;
  MaybeText direct_address, relay, last_seen;

  static Fields<Device> fields() {
    return {arg(&Device::name, "name", "Its host name"),
            arg(&Device::dns_name, "dns_name", "Its full name on the tailnet"),
            arg(&Device::os, "os", "Its operating system"),
            arg(&Device::addresses, "addresses", "On the tailnet"),
            arg(&Device::online, "online", "Whether it is connected to the control server"),
            arg(&Device::is_exit_node, "is_exit_node", "Whether this machine's traffic leaves through it"),
            arg(&Device::offers_exit, "offers_exit", "Whether it can be an exit node"),
            arg(&Device::direct_address, "direct_address", "Where it is reached without a relay"),
            arg(&Device::relay, "relay", "Its relay region"),
            arg(&Device::last_seen, "last_seen", "When, if it is offline")};
  }
};

struct Served {
  std::string address;
  bool is_public = false;
  MaybeText proxy, folder;

  static Fields<Served> fields() {
    return {arg(&Served::address, "address", "The host, the port and, for the web, the path"),
            arg(&Served::is_public, "public", "Whether Funnel opens it to the internet"),
            arg(&Served::proxy, "proxy", "Where requests or connections go"),
            arg(&Served::folder, "folder", "The files that it serves")};
  }
};

struct Status {
  MaybeText state, version, tailnet;
  Words warnings;
  Device self;
  size_t peers = 0;
  std::vector<Served> serves{};

  static Fields<Status> fields() {
    return {arg(&Status::state, "state", "Such as Running, Stopped or NeedsLogin"),
            arg(&Status::version, "version", "Of the daemon"),
            arg(&Status::tailnet, "tailnet", "Its name"),
            arg(&Status::warnings, "warnings", "Tailscale's own"),
            arg(&Status::self, "self", "This machine"),
            arg(&Status::peers, "peers", "How many other devices there are"),
            arg(&Status::serves, "serves", "What it offers while it is running")};
  }
};

JsonDocument status_of(const Target& target) { return target.json({{"tailscale", "status", "--json"}}); }

Device device_in(Json node) {
  const bool was_seen = !node["LastSeen"].string().starts_with("0001");
  return {text_in(node["HostName"]),
          text_in(node["DNSName"]),
          text_in(node["OS"]),
          from_json<Words>(node["TailscaleIPs"]),
          node["Online"].is_true(),
          node["ExitNode"].is_true(),
          node["ExitNodeOption"].is_true(),
          text_in(node["CurAddr"]),
          text_in(node["Relay"]),
          was_seen ? text_in(node["LastSeen"]) : std::nullopt};
}

void add_served(Status& status, Json config) {
  const auto is_public = [&](std::string_view address) { return config["AllowFunnel"][address].is_true(); };
  for (const auto [address, web] : config["Web"].members()) {
    for (const auto [path, handler] : web["Handlers"].members()) {
      status.serves.push_back(
          {cat(address, path), is_public(address), text_in(handler["Proxy"]), text_in(handler["Path"])});
    }
  }
  std::string host = status.self.dns_name.value_or("");
  if (host.ends_with('.')) host.pop_back();
  for (const auto [port, handler] : config["TCP"].members()) {
    const std::string address = cat(host, ':', port);
    if (handler["TCPForward"])
      status.serves.push_back({address, is_public(address), text_in(handler["TCPForward"]), {}});
  }
  for (const auto session : config["Foreground"].members()) add_served(status, session.value);
}

Status get_status(const OnMachine& /*in*/, const Target& target) {
  const JsonDocument facts = status_of(target);
  // AuthURL is left out: whoever opens it can join the machine to a tailnet of their own.
  Status status{text_in(facts["BackendState"]),    text_in(facts["Version"]), text_in(facts["CurrentTailnet"]["Name"]),
                from_json<Words>(facts["Health"]), device_in(facts["Self"]),  facts["Peer"].size()};
  if (status.state == "Running") add_served(status, target.json({{"tailscale", "serve", "status", "--json"}}).root());
  return status;
}

Page<Device> list_peers(const Paged& in, const Target& target) {
  const JsonDocument status = status_of(target);
  Page<Device> page(in);
  for (const auto peer : status["Peer"].members()) page.add(device_in(peer.value));
  return page;
}

Plan up(const Up& in, const Target& target) {
  if (!in.auth_key.empty()) return {.steps = {as_root({"tailscale", "up", "--auth-key=file:/dev/stdin"}, in.auth_key)}};
  // With any option at all, it would demand that every earlier one be repeated.
  Plan plan{.steps = {as_root({"tailscale", "up"})}};
  if (status_of(target)["BackendState"].string() == "NeedsLogin") {
    plan.steps[0].pace = Pace::detached;
    plan.note = "The job prints a sign-in link for the user, and ends once they have signed in.";
  }
  return plan;
}

Plan down(const OnMachine& /*in*/, const Target& /*target*/) {
  return {.steps = {as_root({"tailscale", "down", "--accept-risk=lose-ssh"})},
          .details = "If toolhost reaches the machine through Tailscale, this cuts it off."};
}

Plan serve(const Serve& in, const Target& /*target*/) {
  if (in.off == in.port.has_value()) throw Error("Give either the local port to serve, or off=true.");
  checked("path", in.path, R"(/[\w./~-]*)", "a URL path such as /app");
  const Words argv{"tailscale", "serve", "--bg", "--yes", cat("--https=", in.https_port), "--set-path=" + in.path};
  return {.steps = {as_root(argv + Words{in.off ? "off" : cat("http://127.0.0.1:", *in.port)})},
          .details = in.off ? ""
                            : cat("The tailnet gets to reach this port, which will see its requests as local ones. ",
                                  "Any Funnel on port ", in.https_port, " ends.")};
}

}  // namespace

void declare_tailscale(const Tools& tools) {
  tools.look({"get_tailscale_status", "Gives a machine's Tailscale state, addresses and warnings, and what it serves."},
             get_status);
  tools.look({"list_tailscale_peers", "Lists the other devices on a machine's tailnet."}, list_peers);
  tools.destroy({"tailscale_up", "Connects a machine to its tailnet, with the settings that it had."}, up,
                {arg(&Up::auth_key, "auth_key", "For a first login, in place of a sign-in link").secret().optional()});
  tools.destroy({"tailscale_down", "Disconnects a machine from its tailnet."}, down);
  tools.destroy(
      {"tailscale_serve", "Offers a local web port to the tailnet over HTTPS, or stops that. Never to the internet."},
      serve,
      {arg(&Serve::port, "port", "The local port").range(1, 65535),
       arg(&Serve::https_port, "https_port", "The port on the tailnet").range(1, 65535).optional(),
       arg(&Serve::path, "path", "The URL path").optional(), arg(&Serve::off, "off", "Stop serving there").optional()});
}

}  // namespace toolhost::host
