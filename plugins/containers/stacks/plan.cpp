#include "stacks/plan.hpp"

#include <re2/re2.h>

#include <set>

#include "engine/ports.hpp"
#include "model/reach.hpp"
#include "stacks/apps.hpp"
#include "stacks/mounts.hpp"

namespace toolhost::containers {
namespace {

constexpr int64_t kLastPort = 65535;

Node& service_in(Node& model, std::string_view name, std::string_view argument) {
  if (model.at("services").at(name)) return model["services"][name];
  Strings names;
  for (const auto& [known, service] : model.at("services").members()) names.push_back(known);
  throw Error(cat(argument, ": the stack has no service \"", abridge(name, 80), "\". It has ", join(names, ", "), '.'));
}

/// Of a key such as "web.PORT".
std::pair<Node*, std::string> service_and_rest(Node& model, std::string_view key, std::string_view argument) {
  const auto [service, rest] = cut(trim(key), '.');
  if (rest.empty()) throw Error(cat(argument, ": start the key \"", abridge(key, 80), "\" with a service and a dot."));
  return {&service_in(model, service, argument), std::string(rest)};
}

/// Without a catalog's word for it, a service is reached on its first port.
void add_addresses(const Node& model, Variables& addresses) {
  for (const auto& [name, service] : model.at("services").members()) {
    for (const auto& [index, port] : service.at("ports").members()) {
      addresses.emplace(name, cat("http://", name, ':', port.at("target").text()));
    }
    for (const auto& [index, port] : service.at("expose").members()) {
      addresses.emplace(name, cat("http://", name, ':', cut(port.text(), '/').first));
    }
  }
}

std::string with_addresses(std::string value, const Variables& addresses) {
  static const RE2 reference(R"(\{\{url:([^}]*)\}\})");
  for (const auto& [name, address] : addresses) value = replace_all(value, cat("{{url:", name, "}}"), address);
  if (std::string name; RE2::PartialMatch(value, reference, &name)) {
    throw Error(cat("env: the stack has no service \"", abridge(name, 80), "\" with a port. Write its address out."));
  }
  return value;
}

void share_volume(Node& model, const std::string& stack, const SharedVolume& shared) {
  const std::string volume = checked_name("volume", shared.volume);
  if (!shared.path.starts_with('/'))
    throw Error(cat("volumes: the path \"", abridge(shared.path, 80), "\" must start with /."));
  if (!model.at("volumes").at(volume)) model["volumes"][volume]["name"] = cat(stack, '_', volume);
  Node& mounts = service_in(model, trim(shared.service), "volumes")["volumes"];
  std::erase_if(mounts.members(),
                [&](const Node::Member& mount) { return mount.value.at("target").text() == shared.path; });
  mounts.push(Node(json_object(
      {{"type", "volume"}, {"source", volume}, {"target", shared.path}, {"read_only", if_set(shared.read_only)}})));
}

void publish(Node& service, const std::string& inner, int outer) {
  const auto [number, named_protocol] = cut(inner, '/');
  const std::string protocol(named_protocol.empty() ? "tcp" : named_protocol);
  const std::string target(number);
  if (parse_number(target) < 1 || parse_number(target) > kLastPort || outer < 0 || outer > kLastPort) {
    throw Error(R"(ports: write each as "SERVICE.80": 8080, with ports up to 65535, and 0 to publish none.)");
  }
  Node kept;
  Node changed(json_object({{"target", parse_number(target)}, {"protocol", protocol}}));
  for (auto& [index, port] : service["ports"].members()) {
    if (port.at("target").text() == target && port.at("protocol").text() == protocol) {
      changed = port;
    } else {
      kept.push(port);
    }
  }
  changed["published"] = cat(outer);
  if (outer != 0) kept.push(changed);
  service["ports"] = kept;
}

void apply_changes(Node& model, const Wish& wish, Plan& plan) {
  if (!wish.compose.empty() || !wish.file.empty()) add_addresses(model, plan.addresses);
  for (const auto& [key, value] : wish.env) {
    const auto [service, name] = service_and_rest(model, key, "env");
    (*service)["environment"][name] = with_addresses(value, plan.addresses);
  }
  for (const auto& [name, image] : wish.images) {
    Node& service = service_in(model, trim(name), "images");
    service["image"] = checked_image(image);
    service.take("build");
  }
  for (const auto& [key, outer] : wish.ports) {
    const auto [service, inner] = service_and_rest(model, key, "ports");
    publish(*service, inner, outer);
  }
  for (const SharedVolume& shared : wish.volumes) share_volume(model, plan.stack, shared);
}

/// Binds each port to loopback unless an address is given. A catalog app's port that is taken moves to the next free
/// one.
void place_ports(const Work& work, Node& model, const Wish& wish, Plan& plan) {
  static const RE2 is_address(R"(|\d{1,3}(\.\d{1,3}){3}|[0-9a-fA-F]*:[0-9a-fA-F:.]+)");
  const std::string address(trim(wish.bind_address));
  if (!RE2::FullMatch(address, is_address)) throw Error("bind_address: give an IP address, such as 0.0.0.0 for all.");
  PortUse use(work, [&](Json listed) { return listed["Labels"][kProjectLabel].string() == plan.stack; });
  for (auto& [name, service] : model["services"].members()) {
    for (auto& [index, entry] : service["ports"].members()) {
      // The catalog's author cannot open a port for the person.
      if (!address.empty() || !wish.apps.empty() || entry.at("host_ip").text().empty()) {
        entry["host_ip"] = address.empty() ? kLoopback : address;
      }
      Port port{entry.at("host_ip").text(), parse_number(entry.at("published").text()).value_or(0),
                entry.at("protocol").text()};
      if (port.number == 0) continue;
      if (const std::string holder = use.holder(port); !holder.empty()) {
        const std::string key = cat(name, '.', entry.at("target").text(), port.protocol == "udp" ? "/udp" : "");
        const std::string clash = cat("Port ", port.number, " of ", name, " is taken by ", holder);
        while (port.number < kLastPort && !use.holder(port).empty()) ++port.number;
        if (wish.apps.empty() || wish.ports.contains(key)) {
          throw Error(
              cat(clash, ". Nothing was changed. Take a free one, as with ports: {\"", key, "\": ", port.number, "}."));
        }
        plan.notes.push_back(cat(clash, ", so it gets ", port.number, '.'));
        entry["published"] = cat(port.number);
      }
      use.claim(port, "the service " + name);
    }
  }
}

void check_swarm_ports(const Node& model, const Node& running, const Wish& wish) {
  if (trim(wish.bind_address) == "0.0.0.0") return;
  for (const auto& [name, service] : model.at("services").members()) {
    if (service.at("ports").json() == running.at("services").at(name).at("ports").json()) continue;
    for (const auto& [index, port] : service.at("ports").members()) {
      if (port.at("host_ip").text() == "0.0.0.0") continue;
      throw Error(cat("A Swarm publishes a port on every address, never on loopback alone. To open those of ", name,
                      R"( to the network, say so with bind_address: "0.0.0.0".)"));
    }
  }
}

Strings differences(const Node& before, const Node& after) {
  Strings changes;
  for (const auto& [name, service] : after.at("services").members()) {
    const Node& old = before.at("services").at(name);
    std::set<std::string> keys;
    for (const Node* side : {&old, &service}) {
      for (const auto& [key, value] : side->members()) {
        if (old.at(key).json() != service.at(key).json()) keys.insert(key);
      }
    }
    if (!old) changes.push_back("add " + name);
    if (old && !keys.empty()) changes.push_back(cat("change ", name, ": ", join({keys.begin(), keys.end()}, ", ")));
  }
  for (const auto& [name, service] : before.at("services").members()) {
    if (!after.at("services").at(name)) changes.push_back("remove " + name);
  }
  for (const char* kind : {"configs", "secrets", "volumes", "networks"}) {
    if (before && before.at(kind).json() != after.at(kind).json()) changes.push_back(cat("change the ", kind));
  }
  return changes;
}

Node running_model(const Stack& stack) {
  return stack.record.revisions.empty() ? Node() : Node(stack.record.revisions.back().model);
}

Node source_of(const Work& work, const Wish& wish, const Stack& stack, Plan& plan) {
  if (int{!wish.apps.empty()} + int{!wish.compose.empty()} + int{!wish.file.empty()} > 1) {
    throw Error("Give only one of apps, compose and file.");
  }
  if (!wish.apps.empty()) {
    Assembly whole = assemble(work, stack.name, wish.apps, wish.variables, plan.notes);
    plan.addresses = whole.addresses;
    return whole.model;
  }
  if (!wish.file.empty())
    return resolve(work, read_compose_file(work, wish.file), stack.name, wish.variables, plan.notes);
  if (!wish.compose.empty()) {
    const ComposeFile file{parse_yaml(wish.compose, "compose"), cat(work.apps_folder(), '/', stack.name)};
    return resolve(work, file, stack.name, wish.variables, plan.notes);
  }
  if (stack.record.revisions.empty()) {
    throw Error(cat(stack.is_on_engine() ? "toolhost did not deploy this stack, so it lacks its definition. " : "",
                    "Give apps, compose or file."));
  }
  if (!wish.variables.empty()) throw Error("variables need apps, compose or file. To change what runs, use env.");
  plan.addresses = stack.record.revisions.back().addresses;
  return running_model(stack);
}

Plan plan_for(const Stack& stack, int timeout_seconds) {
  return {.stack = stack.name,
          .version = stack.version,
          .exists = stack.is_on_engine(),
          .foreign = stack.is_on_engine() && stack.version == 0,
          .swarm = stack.on_swarm(),
          .timeout_seconds = timeout_seconds};
}

void settle(const Work& work, const Stack& stack, const Node& model, Plan& plan) {
  plan.model = model.json();
  plan.changes = differences(running_model(stack), model);
  plan.reach = host_reach(work, with_inherited_mounts(plan.model, stack).root(), plan.swarm);
}

}  // namespace

Fields<SharedVolume> SharedVolume::fields() {
  return {arg(&SharedVolume::volume, "volume", "A volume of the stack, made if it is new"),
          arg(&SharedVolume::service, "service", "The app or service that gets it"),
          arg(&SharedVolume::path, "path", "Where in that service; it replaces any mount there"),
          arg(&SharedVolume::read_only, "read_only", "Whether that service can only read it").optional()};
}

Fields<Plan> Plan::fields() {
  return {arg(&Plan::stack, "stack", ""),
          arg(&Plan::model, "model", ""),
          arg(&Plan::images, "images", ""),
          arg(&Plan::volumes, "volumes", ""),
          arg(&Plan::reach, "reach", ""),
          arg(&Plan::changes, "changes", ""),
          arg(&Plan::notes, "notes", ""),
          arg(&Plan::addresses, "addresses", ""),
          arg(&Plan::version, "version", ""),
          arg(&Plan::exists, "exists", ""),
          arg(&Plan::foreign, "foreign", ""),
          arg(&Plan::swarm, "swarm", ""),
          arg(&Plan::pull, "pull", ""),
          arg(&Plan::goes_back, "goes_back", ""),
          arg(&Plan::timeout_seconds, "timeout_seconds", "")};
}

Plan make_plan(const Work& work, const Wish& wish, Intent intent) {
  std::string name = wish.stack;
  if (trim(name).empty() && wish.apps.size() == 1) name = replace_all(trim(wish.apps[0]), " ", "-");
  if (trim(name).empty()) throw Error("stack: give the stack a name.");
  const Stack stack = intent == Intent::update ? Stack::find(work, name) : Stack::look_up(work, name);
  Plan plan = plan_for(stack, wish.timeout_seconds);
  const bool was_cut_off = stack.version != 0 && stack.record.revisions.empty();
  if (intent == Intent::deploy && plan.exists && !was_cut_off) {
    throw Error(cat("The stack ", stack.name, " exists already. Change it with update_stack, or take another name."));
  }
  if (wish.swarm && plan.exists && !plan.swarm)
    throw Error(cat("The stack ", stack.name, " runs outside the Swarm. Remove it first."));
  plan.swarm = wish.swarm || (plan.swarm && (plan.exists || intent != Intent::deploy));
  plan.pull = wish.pull;

  Node model = source_of(work, wish, stack, plan);
  apply_changes(model, wish, plan);
  if (plan.exists && wish.file.empty()) reject_added_masks(running_model(stack).json().str(), model.json().str());
  if (plan.swarm) {
    work.engine.get("/swarm");  // Its refusal says what is missing.
    check_swarm_ports(model, running_model(stack), wish);
  } else {
    place_ports(work, model, wish, plan);
  }
  if (plan.foreign) plan.notes.emplace_back("This replaces a stack that toolhost did not deploy, and cannot restore.");
  settle(work, stack, model, plan);
  return plan;
}

Plan plan_rollback(const Work& work, const std::string& name, int timeout_seconds) {
  const Stack stack = Stack::find(work, name);
  const std::vector<Revision>& revisions = stack.record.revisions;
  Plan plan = plan_for(stack, timeout_seconds);
  // After an update that was cut off, the way back leads to the last that finished.
  const size_t steps = stack.record.unfinished ? 1 : 2;
  if (revisions.empty() && stack.record.unfinished) {
    throw Error(
        cat("The first deployment of ", stack.name, " has not finished. Deploy it again, or use remove_stack."));
  }
  if (revisions.size() < steps) throw Error(cat("toolhost knows no earlier version of the stack ", stack.name, '.'));
  const Revision& earlier = revisions[revisions.size() - steps];
  plan.goes_back = true;
  plan.images = earlier.images;
  plan.volumes = earlier.volumes;
  plan.addresses = earlier.addresses;
  plan.notes.push_back(cat("This is the version of ", earlier.time, ". Data in volumes stays as it is now."));
  settle(work, stack, Node(earlier.model), plan);
  return plan;
}

JsonText shown_model(const JsonText& model, Values shown) {
  Node whole(model);
  whole.take("name");
  for (auto& [name, service] : whole["services"].members()) {
    for (auto& [index, port] : service["ports"].members()) {
      port = describe_port(port.at("host_ip").text(), port.at("published").text(),
                           cat(port.at("target").text(), '/', port.at("protocol").text()));
    }
    for (auto& [index, mount] : service["volumes"].members()) {
      const std::string source = mount.at(mount.at("source") ? "source" : "type").text();
      mount = cat(source, ':', mount.at("target").text(), mount.at("read_only").text() == "true" ? ":ro" : "");
    }
  }
  return mask_model(std::move(whole), shown);
}

Fields<PlanSummary> PlanSummary::fields() {
  return {arg(&PlanSummary::stack, "stack", "The stack's name"),
          arg(&PlanSummary::action, "action", "deploy or update"),
          arg(&PlanSummary::changes, "changes", "What differs from the version that runs"),
          arg(&PlanSummary::reaches_host, "reaches_host", "Each way in which it would reach the host"),
          arg(&PlanSummary::needs, "needs", "Who may carry it out"),
          arg(&PlanSummary::notes, "notes", "Warnings, and choices that were made"),
          arg(&PlanSummary::addresses_in_stack, "addresses_in_stack", "Where the services reach each other"),
          arg(&PlanSummary::definition, "definition", "The resolved Compose model, with secrets masked")};
}

PlanSummary Plan::summary() const {
  return {.stack = stack,
          .action = exists ? "update" : "deploy",
          .changes = changes,
          .reaches_host = reach,
          .needs = reach.empty() && !foreign ? "an operator" : "an admin",
          .notes = if_any(notes),
          .addresses_in_stack = if_any(addresses),
          .definition = shown_model(model, Values::harmless)};
}

Preview Plan::preview() const {
  Strings lines = notes;
  if (exists) lines.push_back("Changes: " + (changes.empty() ? "none to the definition" : join(changes, "; ")));
  if (pull) lines.emplace_back("Pulls the newest image of each tag.");
  const JsonDocument shown = shown_model(model, Values::harmless).parse();
  for (const auto [name, service] : shown["services"].members()) {
    lines.push_back(cat(name, ':'));
    for (const auto [key, value] : service.members()) lines.push_back(cat("  ", key, ": ", value.text()));
  }
  for (const auto [kind, entries] : shown.root().members()) {
    if (kind != "services") lines.push_back(cat(kind, ": ", entries.text()));
  }
  const char* change = exists ? "update" : "deploy";
  Preview asked{.command = cat(goes_back ? "roll back" : change, swarm ? " the Swarm stack " : " the stack ", stack),
                .details = join(lines, "\n"),
                .identity = to_json(*this).str()};
  if (foreign) std::tie(asked.effect, asked.role) = std::pair(Effect::destructive, Role::admin);
  return guard_host(asked, reach);
}

}  // namespace toolhost::containers
