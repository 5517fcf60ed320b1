// Services and stacks on a Swarm. The Swarm does the orchestrating; this asks for it and waits.
#pragma once

#include "model/node.hpp"
#include "work.hpp"

namespace toolhost::containers {

struct ServiceSummary {
  static constexpr std::string_view kPlural = "services";
  std::string name{};
  std::string image{};
  std::string mode{};
  std::optional<int64_t> replicas{};
  std::optional<int64_t> running{};
  MaybeText stack{};
  MaybeText last_update{};
  MaybeStrings ports{};

  static Fields<ServiceSummary> fields();
};

struct TaskSummary {
  std::optional<int64_t> slot{};
  MaybeText node{};
  std::string state{};
  MaybeText error{};

  static Fields<TaskSummary> fields();
};

struct ServiceWithTasks : ServiceSummary {
  std::vector<TaskSummary> tasks{};
  std::optional<size_t> tasks_left_out{};

  static Fields<ServiceWithTasks> fields();
};

/// Of a listed or inspected service.
ServiceSummary service_summary(Json service);
ServiceWithTasks with_tasks(const Work& work, Json service);

/// host_reach() for a service's specification.
Strings service_reach(const Work& work, Json spec);

/// Returns the service once all its tasks run as it now specifies. `before` is the service before the change, if it
/// was there. Throws Error with the tasks' own errors if the Swarm gives up or rolls back unasked, or the time passes.
JsonDocument await_service(const Work& work, const std::string& id, Json before, Clock::time_point deadline,
                           bool rollback_asked = false);

void deploy_on_swarm(const Work& work, const std::string& stack, const Node& model, Clock::time_point deadline);
void remove_from_swarm(const Work& work, const std::string& stack);

}  // namespace toolhost::containers
