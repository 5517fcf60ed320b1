#include "model/reach.hpp"

#include <unistd.h>

#include <algorithm>

#include "engine/endpoint.hpp"
#include "model/masking.hpp"

namespace toolhost::containers {
namespace {

/// What stays within a container. `true` allows any value, a list allows those values, and an object allows those keys
/// ("*" is any key), in an object or in each object of a list. A value that ends in * allows whatever starts so.
constexpr std::string_view kConfined = R"({
  "name": true,
  "services": {"*": {
    "attach": true, "cap_drop": true, "command": true, "configs": true, "container_name": true, "cpu_count": true,
    "cpu_percent": true, "cpu_period": true, "cpu_quota": true, "cpu_shares": true, "cpus": true, "cpuset": true,
    "depends_on": true, "dns": true, "dns_opt": true, "dns_search": true, "domainname": true, "entrypoint": true,
    "environment": true, "expose": true, "extra_hosts": true, "group_add": true, "healthcheck": true, "hostname": true,
    "image": true, "init": true, "labels": true, "links": true, "mem_limit": true, "mem_reservation": true,
    "mem_swappiness": true, "memswap_limit": true, "pids_limit": true, "platform": true, "ports": true,
    "pull_policy": true, "read_only": true, "restart": true, "scale": true, "secrets": true, "shm_size": true,
    "stdin_open": true, "stop_grace_period": true, "stop_signal": true, "sysctls": true, "tmpfs": true, "tty": true,
    "user": true, "working_dir": true,
    "privileged": ["false"],
    "cgroup": ["private"],
    "ipc": ["none", "private", "shareable", "service:*"],
    "pid": ["service:*"],
    "network_mode": ["bridge", "default", "none", "service:*"],
    "security_opt": ["no-new-privileges", "no-new-privileges:true", "no-new-privileges=true"],
    "ulimits": {"nofile": true, "nproc": true, "memlock": true, "stack": true},
    "logging": {"driver": ["json-file", "local", "journald", "none"],
                "options": {"max-size": true, "max-file": true, "compress": true, "tag": true, "mode": true}},
    "networks": {"*": {"aliases": true, "ipv4_address": true, "ipv6_address": true, "priority": true}},
    "volumes": {"type": ["bind", "volume", "tmpfs"], "source": true, "target": true, "read_only": true,
                "consistency": true, "bind": {"create_host_path": true}, "volume": {"nocopy": true, "subpath": true},
                "tmpfs": {"size": true, "mode": true}},
    "build": {"context": ["/*"], "dockerfile": true, "dockerfile_inline": true, "args": true, "target": true,
              "labels": true, "no_cache": true, "pull": true},
    "deploy": {"mode": true, "replicas": true, "labels": true, "endpoint_mode": true, "placement": true,
               "restart_policy": true, "update_config": true, "rollback_config": true,
               "resources": {"*": {"cpus": true, "memory": true, "pids": true}}}
  }},
  "networks": {"*": {"name": true, "external": true, "driver": ["bridge", "overlay"], "internal": true,
                     "attachable": true, "labels": true, "enable_ipv6": true, "ipam": {"driver": ["default"]}}},
  "volumes": {"*": {"name": true, "external": true, "driver": ["local"], "labels": true}},
  "configs": {"*": {"name": true, "content": true, "file": true, "labels": true}},
  "secrets": {"*": {"name": true, "file": true, "labels": true}}
})";

bool is_among(std::string_view value, Json allowed) {
  for (const Json one : allowed.items()) {
    const std::string_view text = one.string();
    if (value == text || (text.ends_with('*') && value.starts_with(text.substr(0, text.size() - 1)))) return true;
  }
  return false;
}

void compare(Json value, Json allowed, const std::string& place, Strings& found) {
  if (allowed.is_true() || value.is_null() || value.text() == "[]") return;
  if (allowed && value.is_array()) {
    for (const Json item : value.items()) compare(item, allowed, place, found);
  } else if (allowed.is_object() && value.is_object()) {
    for (const auto [key, member] : value.members()) {
      compare(member, allowed[key] ? allowed[key] : allowed["*"],
              place.empty() ? std::string(key) : cat(place, '.', key), found);
    }
  } else if (!is_among(value.text(), allowed)) {
    found.push_back(cat(place, ": ", abridge(Mask().definition(value, Values::harmless).str(), 2000)));
  }
}

struct Bind {
  std::string owner;
  std::string source;
  bool writable = false;
};

std::vector<Bind> binds_in(Json model) {
  std::vector<Bind> binds;
  for (const auto [name, service] : model["services"].members()) {
    for (const Json mount : service["volumes"].items()) {
      if (mount["type"].string() != "bind") continue;
      binds.push_back({cat("services.", name), std::string(mount["source"].string()), !mount["read_only"].is_true()});
    }
  }
  for (const char* kind : {"configs", "secrets"}) {
    for (const auto [name, entry] : model[kind].members()) {
      if (entry["file"]) binds.push_back({cat(kind, '.', name), std::string(entry["file"].string())});
    }
  }
  return binds;
}

std::vector<Bind> binds_on_engine(const Work& work) {
  std::vector<Bind> binds;
  const JsonDocument containers = work.engine.containers();
  for (const Json container : containers.root().items()) {
    for (const Json mount : container["Mounts"].items()) {
      if (mount["Type"].string() != "bind") continue;
      binds.push_back({container_name(container), std::string(mount["Source"].string()), mount["RW"].is_true()});
    }
  }
  return binds;
}

/// The engine follows a mount's path anew at each start, so whoever can write in a folder above it can put a link
/// there.
bool can_redirect(const Bind& outer, const Bind& inner) {
  return outer.writable && inner.source != outer.source && is_within(inner.source, outer.source);
}

std::string bind_reach(const Work& work, const Bind& bind, const std::string& real, const std::string& apps,
                       const std::vector<Bind>& others) {
  if (!is_within(real, apps))
    return cat(real == bind.source ? "" : "which leads to " + real + ", ", "outside the apps' data folder ", apps);
  if (real != bind.source || contains(real, ":")) return "by a path that is not plain; write it as " + real;
  Strings guarded = work.is_local() ? work.context.paths.reserved : Strings();
  guarded.push_back(work.engine.address().key);
  for (const std::string& path : guarded) {
    if (is_within(path, real)) return "which holds " + path;
  }
  for (const Bind& other : others) {
    if (!is_within(other.source, apps)) continue;
    if (can_redirect(other, bind)) return cat("which ", other.owner, " could turn into a link through ", other.source);
    if (can_redirect(bind, other)) return cat("and could turn ", other.source, " of ", other.owner, " into a link");
  }
  return "";
}

void judge_binds(const Work& work, Json model, bool on_swarm, Strings& found) {
  std::vector<Bind> binds = binds_in(model);
  if (binds.empty()) return;
  Strings paths;
  for (Bind& bind : binds) {
    if (bind.source.size() > 1 && bind.source.ends_with('/')) bind.source.pop_back();
    paths.push_back(bind.source);
  }
  std::string apps;
  std::string doubt = on_swarm ? "A node's folders cannot be checked." : "";
  try {
    if (doubt.empty()) std::tie(apps, paths) = std::pair(work.apps_folder(), work.real_paths(paths));
  } catch (const Error& error) {
    doubt = error.what();
  }
  std::vector<Bind> others = binds_on_engine(work);
  others.insert(others.end(), binds.begin(), binds.end());
  for (size_t at = 0; at < binds.size(); ++at) {
    const Bind& bind = binds[at];
    const std::string why = doubt.empty() ? bind_reach(work, bind, paths[at], apps, others) : doubt;
    if (!why.empty()) found.push_back(cat(bind.owner, " mounts ", bind.source, doubt.empty() ? ", " : ". ", why));
  }
}

/// What exists already under a name is used as it is, whatever the model says of it.
void judge_named(const Work& work, Json model, std::string_view kind, std::string (*reach_of)(Json), Strings& found) {
  for (const auto [key, entry] : model[kind].members()) {
    const std::string_view name = entry["name"].string(key);
    // The engine reads a name such as /etc or container:web as something else.
    if (!is_plain_name(name) || (kind == "networks" && name == "host")) {
      found.push_back(cat(kind, '.', key, ".name: ", abridge(name, 200)));
    } else if (const JsonDocument existing = work.engine.find(cat('/', kind, '/', name)); existing.root()) {
      if (std::string why = reach_of(existing.root()); !why.empty()) found.push_back(std::move(why));
    }
  }
}

}  // namespace

Strings unconfined_settings(Json model) {
  static const JsonDocument confined(kConfined);
  Strings found;
  compare(model, confined.root(), "", found);
  return found;
}

Strings host_reach(const Work& work, Json model, bool on_swarm) {
  Strings found = unconfined_settings(model);
  for (const auto [name, service] : model["services"].members()) {
    for (const Json mount : service["volumes"].items()) {
      // Compose joins a mount's parts with colons, so a colon would add options that we have not seen.
      if (contains(mount["target"].string(), ":"))
        found.push_back(cat("services.", name, " mounts at ", mount["target"].string()));
    }
  }
  judge_binds(work, model, on_swarm, found);
  judge_named(work, model, "volumes", volume_reach, found);
  judge_named(work, model, "networks", network_reach, found);
  return found;
}

std::string volume_reach(Json volume) {
  if (volume["Driver"].string() == "local" && volume["Options"].size() == 0) return "";
  return cat("the volume ", volume["Name"].string(), " is no plain volume: driver ", volume["Driver"].string(),
             ", options ", Mask().definition(volume["Options"], Values::harmless).str());
}

std::string network_reach(Json network) {
  const std::string_view driver = network["Driver"].string();
  if (driver == "bridge" || driver == "overlay" || driver == "null") return "";
  return cat("the network ", network["Name"].string(), " has the driver ", driver);
}

Preview guard_host(Preview preview, const Strings& reach) {
  if (reach.empty()) return preview;
  preview.effect = Effect::destructive;
  preview.role = Role::admin;
  preview.details =
      cat("This reaches the host:\n- ", join(reach, "\n- "), preview.details.empty() ? "" : "\n", preview.details);
  return preview;
}

std::pair<uid_t, gid_t> app_account(const Work& work) {
  constexpr uid_t kUsual = 1000;
  return work.is_local() && getuid() != 0 ? std::pair(getuid(), getgid()) : std::pair(kUsual, kUsual);
}

void make_app_folders(const Work& work, Json model) {
  if (!work.is_local()) return;
  const std::string apps = work.apps_folder();
  const auto [user, group] = app_account(work);
  for (const Bind& bind : binds_in(model)) {
    if (!bind.owner.starts_with("services.") || file_exists(bind.source)) continue;
    try {
      if (!is_within(real_path(bind.source), apps)) continue;
      make_folders(bind.source);
      if (lchown(bind.source.c_str(), user, group) != 0) throw system_failure("Cannot hand over " + bind.source);
    } catch (const Error& error) {
      work.report(error.what());  // The engine can still make it.
    }
  }
}

}  // namespace toolhost::containers
