#include "stacks/mounts.hpp"

#include <algorithm>

namespace toolhost::containers {
namespace {

constexpr size_t kUnnamedLength = 64;

/// By "SERVICE /path", since the engine lists them in any order.
std::multimap<std::string, Json> mounts_of(const Stack& stack) {
  std::multimap<std::string, Json> mounts;
  for (const Json container : stack.containers.root().items()) {
    if (!is_service_container(container)) continue;
    for (const Json mount : container["Mounts"].items()) {
      mounts.emplace(cat(container["Labels"][kServiceLabel].string(), ' ', mount["Destination"].string()), mount);
    }
  }
  return mounts;
}

/// Whether `model` has the service of "SERVICE /path", and names nothing to mount there.
bool leaves_open(const Node& model, std::string_view place) {
  const auto [name, target] = cut(place, ' ');
  const Node& service = model.at("services").at(name);
  for (const auto& [index, mount] : service.at("volumes").members()) {
    if (mount.at("target").text() == target && !mount.at("source").text().empty()) return false;
  }
  return static_cast<bool>(service);
}

}  // namespace

JsonDocument with_inherited_mounts(const JsonText& model, const Stack& stack) {
  Node whole(model);
  for (const auto& [place, mount] : mounts_of(stack)) {
    if (!leaves_open(whole, place)) continue;
    if (mount["Type"].string() == "bind") {
      const std::string heir = cat(cut(place, ' ').first, ", whose old container may hand this on,");
      whole["services"][heir]["volumes"].push(
          Node(json_object({{"type", "bind"}, {"source", mount["Source"]}, {"read_only", !mount["RW"].is_true()}})));
    } else if (const std::string name = text_in(mount["Name"]); !name.empty()) {
      whole["volumes"]["inherited " + name]["name"] = name;
    }
  }
  return whole.json().parse();
}

std::multimap<std::string, std::string> unnamed_volumes(const Stack& stack) {
  std::multimap<std::string, std::string> volumes;
  for (const auto& [place, mount] : mounts_of(stack)) {
    const std::string name = text_in(mount["Name"]);
    if (name.size() == kUnnamedLength && name.find_first_not_of("0123456789abcdef") == std::string::npos) {
      volumes.emplace(place, name);
    }
  }
  return volumes;
}

void reattach_volumes(const Work& work, const Stack& stack, const Texts& earlier, Node& model) {
  const auto attached = unnamed_volumes(stack);
  for (const auto& [place, name] : earlier) {
    if (attached.contains(place) || !leaves_open(model, place) || !work.engine.find("/volumes/" + name).root())
      continue;
    const std::string_view target = cut(place, ' ').second;
    Node& mounts = model["services"][cut(place, ' ').first]["volumes"];
    std::erase_if(mounts.members(),
                  [&](const Node::Member& mount) { return mount.value.at("target").text() == target; });
    mounts.push(Node(json_object({{"type", "volume"}, {"source", name}, {"target", target}})));
    model["volumes"][name] = Node(json_object({{"name", name}, {"external", true}}));
  }
}

}  // namespace toolhost::containers
