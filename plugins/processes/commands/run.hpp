#pragma once

#include <array>
#include <optional>

#include "commands/launcher.hpp"
#include "common/state.hpp"
#include "text/render.hpp"

namespace toolhost::processes {

struct Report {
  State state;
  std::array<Captured, 2> streams;
};

/// One command's conversation with an attached supervisor. Each function throws Error if the command
/// cannot start or the supervisor has gone.
class Run {
 public:
  explicit Run(Attachment supervisor) : supervisor_(std::move(supervisor)) {}

  void launch(const Launch& launch, std::string_view input = {}, const std::optional<FallbackJob>& fallback = {});
  /// Only after launch(), as the supervisor may still hold an earlier command.
  void record(const Recording& recording, const std::optional<FallbackJob>& fallback = {});
  /// Returns once the job can be read and stopped through its folder.
  void release(bool keep);
  void stop();
  void ask_for_report();

  /// Waits for one message, which may bring the report. True if the output needs a record() to go on.
  bool hear();
  const std::optional<Report>& report() const { return report_; }
  /// Waits for the report, and drops the output that does not fit in it.
  const Report& await_report();

  int socket() const { return supervisor_.socket.get(); }
  const std::string& get_supervisor_identity() const { return supervisor_.identity; }
  Attachment finish() && { return std::move(supervisor_); }

 private:
  Kind receive();

  Attachment supervisor_;
  std::optional<Report> report_;
};

}  // namespace toolhost::processes
