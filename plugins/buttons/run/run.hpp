#pragma once

#include "run/plan.hpp"

namespace toolhost::buttons {

/// What happened on one machine.
struct Outcome {
  std::optional<std::string> machine{};
  bool success = false;
  std::optional<int> exit_code{};
  std::string out{}, err{};
  int64_t duration_ms = 0;
  bool truncated = false;
  std::optional<bool> timed_out{};
  std::optional<std::string> process_id{}, cursor{}, command{}, note{};

  static Fields<Outcome> fields();
};

struct RunReply : Outcome {
  std::optional<std::vector<Outcome>> results{};

  static Fields<RunReply> fields();
};

/// Ends a tool's declaration with the preview and the run of a button. `complete` fills in what its arguments lack.
void offer_run(ToolBuilder<RunRequest>& tool, const Context& context, const std::function<void(RunRequest&)>& complete);

}  // namespace toolhost::buttons
