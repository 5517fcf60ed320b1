// What toolhost remembers of the stacks that it has deployed, and what the engine knows of any stack.
#pragma once

#include <map>

#include "work.hpp"

namespace toolhost::containers {

inline constexpr std::string_view kSwarmStackLabel = "com.docker.stack.namespace";

struct Revision {
  JsonText model = json_object();
  std::map<std::string, std::string> images{};     // The id of the image that each service ran, since tags move.
  std::map<std::string, std::string> addresses{};  // For {{url:SERVICE}} in later updates.
  Texts volumes{};  // The unnamed volume at each "SERVICE /path", unless the service has replicas.
  std::string time{};

  static Fields<Revision> fields();
};

struct Record {
  std::vector<Revision> revisions{};  // The last is the one that runs.
  bool swarm = false;
  bool unfinished = false;  // A deployment is under way, or was cut off.

  static Fields<Record> fields();
};

struct Stack {
  /// Looks at the store and the engine. Throws Error only for a name that no stack can have.
  static Stack look_up(const Work& work, std::string_view name);
  /// Throws Error if there is none.
  static Stack find(const Work& work, std::string_view name);

  bool is_on_engine() const { return containers.root().size() + services.root().size() > 0; }
  bool on_swarm() const { return record.swarm || services.root().size() > 0; }
  void save(const Work& work) const;

  std::string name;
  Record record;
  int64_t version = 0;      // Of the record; 0 if there is none.
  JsonDocument containers;  // Listed.
  JsonDocument services;    // A Swarm's.
};

/// Of a listed container. Not one of `compose run`, nor one that has the labels only from an image that Compose built.
bool is_service_container(Json container);
/// In lower case. Throws Error if Compose would not take it.
std::string stack_name(std::string_view given);
std::map<std::string, Record> all_records(const Work& work);
/// Those with this label; none unless the engine is a Swarm's manager.
JsonDocument swarm_services(const Work& work, std::string_view label);
/// Keeps other calls and other toolhosts from changing the stack while it is held. Throws Error if one does now.
Fd lock_stack(const Work& work, const std::string& name);

}  // namespace toolhost::containers
