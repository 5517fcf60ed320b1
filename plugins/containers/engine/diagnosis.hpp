// What state a container is in, and why.
#pragma once

#include "work.hpp"

namespace toolhost::containers {

struct ContainerState {
  std::string name{};
  std::string id{};
  std::string state{};
  std::optional<int64_t> exit_code{};
  MaybeText health{};
  MaybeStrings ports{};

  static Fields<ContainerState> fields();
};

struct Diagnosis : ContainerState {
  Strings findings{};
  bool out_of_memory = false;
  int64_t restarts = 0;
  bool restart_loop = false;
  MaybeText health_output{};
  Strings port_clashes{};
  Strings error_lines{};
  Strings last_lines{};

  static Fields<Diagnosis> fields();
};

// Each takes an inspected container.

/// "healthy", "unhealthy", "starting", or "" without a health check.
std::string_view health_of(Json container);
Strings published_ports(Json container);
/// Its name, state and ports: what a tool that changed it returns.
ContainerState container_state(Json container);
Diagnosis diagnose(const Work& work, Json container);
/// The findings and the log's last lines, for an error message.
std::string explain_failure(const Work& work, Json container);

}  // namespace toolhost::containers
