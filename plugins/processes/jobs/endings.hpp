#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include <toolhost/audit.hpp>

#include "jobs/registry.hpp"

namespace toolhost::processes {

/// The service that the host calls before it shows the audit row of a running job.
struct AuditEndedJobs {
  static constexpr const char* kName = "audit_ended_jobs";
  using Request = NoInput;
  using Reply = NoInput;
};

/// Reports the result of each job to the audit row of the call that started it. Each job waits as a file, so that one
/// which outlasts toolhost too is audited by any other toolhost process.
class Endings {
 public:
  Endings(const AuditLog& log, const Registry& jobs, const std::string& data_dir);

  /// `row` is the audit row of the call that started the job, and stays `started` until the job ends. Throws Error.
  void expect(const Job& job, int64_t row);
  /// Reports the jobs that have ended. Returns whether any still runs.
  /// `reports_running_jobs` is for the jobs of a toolhost that was killed before it could report their start.
  bool audit_ended(bool reports_running_jobs = false) const;

  /// The file that expect() writes, for a supervisor to write if toolhost is killed first.
  FallbackJob::File make_expectation_file(const Job& job, int64_t row) const;

 private:
  void watch();

  AuditLog log_;
  const Registry& jobs_;
  std::string folder_;
  std::mutex mutex_;
  std::condition_variable_any woken_;
  bool has_news_ = false;
  std::jthread watcher_;  // Last, so that it ends first.
};

}  // namespace toolhost::processes
