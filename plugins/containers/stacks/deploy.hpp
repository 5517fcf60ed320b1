// Carrying out a plan, and undoing it if it fails.
#pragma once

#include "engine/diagnosis.hpp"
#include "stacks/plan.hpp"
#include "stacks/swarm.hpp"

namespace toolhost::containers {

struct StackContainer : ContainerState {
  std::string service{};
  std::string image{};

  static Fields<StackContainer> fields();
};

struct StackState {
  std::string stack{};
  std::optional<std::vector<StackContainer>> services{};
  std::optional<std::vector<ServiceSummary>> swarm_services{};

  static Fields<StackState> fields();
};

struct Deployed : StackState {
  Strings changes{};
  MaybeStrings secrets{};
  MaybeStrings notes{};

  static Fields<Deployed> fields();
};

/// Returns once every service is healthy. Otherwise it puts back what was there before, and throws Error with the
/// cause.
Deployed deploy(const Work& work, const Plan& plan);

/// Removes a stack's containers or services, and its networks. Volumes stay.
void take_down(const Work& work, const std::string& stack, bool on_swarm);

/// Waits until each container of the stack is healthy, has stayed up for a moment, or has done its job. Throws Error
/// with a diagnosis of those that fail.
void await_health(const Work& work, const std::string& stack, Clock::time_point deadline);

/// The state of each of a stack's containers or Swarm services.
StackState stack_state(const Work& work, const std::string& stack);

}  // namespace toolhost::containers
