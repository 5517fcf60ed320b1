// From what a caller asks for to exactly what would be deployed.
#pragma once

#include "model/masking.hpp"
#include "stacks/compose.hpp"
#include "stacks/records.hpp"

namespace toolhost::containers {

struct SharedVolume {
  std::string volume;
  std::string service;
  std::string path;
  bool read_only = false;

  static Fields<SharedVolume> fields();
};

struct Wish {
  std::string machine;
  std::string stack;
  // One source, or none to start from what runs.
  Strings apps;
  std::string compose;
  std::string file;
  Variables variables;
  // Changes to it.
  Variables env;
  Variables images;
  std::map<std::string, int> ports;
  std::vector<SharedVolume> volumes;
  std::string bind_address;

  bool swarm = false;
  bool pull = false;
  int timeout_seconds = 120;
  std::optional<double> wait_seconds;
};

enum class Intent : uint8_t { deploy, update, either };

struct PlanSummary {
  std::string stack{};
  std::string action{};
  Strings changes{};
  Strings reaches_host{};
  std::string needs{};
  MaybeStrings notes{};
  std::optional<Texts> addresses_in_stack{};
  JsonText definition{};

  static Fields<PlanSummary> fields();
};

/// A preview hands it to the run whole, so the run does what the person saw.
struct Plan {
  std::string stack{};
  JsonText model = json_object();
  Variables images{};  // For a rollback: see Revision.
  Texts volumes{};     // The same.
  Strings reach{};
  Strings changes{};
  Strings notes{};
  Variables addresses{};
  int64_t version = 0;   // Of the stack's record when this was planned.
  bool exists = false;   // It has containers or services now.
  bool foreign = false;  // Those were not deployed by toolhost, so it cannot bring them back.
  bool swarm = false;
  bool pull = false;
  bool goes_back = false;
  int timeout_seconds = 0;

  static Fields<Plan> fields();

  /// For the model.
  PlanSummary summary() const;
  /// For the person.
  Preview preview() const;
};

Plan make_plan(const Work& work, const Wish& wish, Intent intent);
Plan plan_rollback(const Work& work, const std::string& name, int timeout_seconds);

/// A model with each port and mount on one line, and without its secrets.
JsonText shown_model(const JsonText& model, Values shown);

}  // namespace toolhost::containers
