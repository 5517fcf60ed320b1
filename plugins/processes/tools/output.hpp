#pragma once

#include <optional>
#include <string>

#include "jobs/logs.hpp"

namespace toolhost::processes {

/// The reply of read and send_input.
struct Output {
  std::string process_id{};
  std::string logs{};
  std::string cursor{};
  Status status = Status::starting;
  std::optional<int> exit_code{};
  std::optional<std::string> signal{};
  std::optional<bool> truncated{};
  std::optional<uint64_t> skipped_bytes{};
  std::optional<std::string> note{};

  static Output of(const Job& job, Page page);
  static Fields<Output> fields();
};

}  // namespace toolhost::processes
