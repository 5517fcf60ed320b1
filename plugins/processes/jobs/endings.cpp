#include "jobs/endings.hpp"

#include <unistd.h>

#include <filesystem>

#include "common/files.hpp"

namespace toolhost::processes {
namespace {

constexpr std::chrono::seconds kInterval{1};

struct Expected {
  std::string job;
  int64_t created_ms = 0;  // Tells the job from a later one with its id.
  AuditPart part;

  static Fields<Expected> fields() {
    return {arg(&Expected::job, "job", ""), arg(&Expected::created_ms, "created_ms", ""),
            arg(&Expected::part, "part", "")};
  }
};

std::optional<Expected> read_expected(const std::string& path) {
  try {
    return from_json<Expected>(JsonDocument(read_or_empty(path)).root());
  } catch (const Error&) {
    return std::nullopt;  // Another toolhost has taken it.
  }
}

/// A job from `run` lasts as long as any of its processes, and may restart. Any other is done with its command.
bool has_job_ended(const Job& job) { return job.state.over() || (job.state.exit_code && !job.record.from_run); }

WorkPart describe_start(const Expected& expected) {
  return {.row = expected.part.row,
          .name = expected.job,
          .target = expected.part.target,
          .note = cat("Running as job ", expected.job, '.'),
          .refresh_service = AuditEndedJobs::kName};
}

WorkPart describe_ending(const Expected& expected, const std::optional<Job>& job) {
  WorkPart part{.row = expected.part.row,
                .name = expected.job,
                .outcome = WorkOutcome::interrupted,
                .target = expected.part.target,
                .note = cat("The record of job ", expected.job, " is gone, so its result is unknown.")};
  if (!job) return part;
  const State& state = job->state;
  part.note = trim(cat("Ran as job ", job->id, ". ", job->trouble().value_or("")));
  if (job->lost || !state.exit_code) return part;
  const bool was_stopped = state.status == Status::stopping || state.status == Status::stopped;
  part.outcome = classify_exit(state.exit_code, state.timed_out, was_stopped || state.signal);
  part.exit_code = state.exit_code;
  part.duration_ms = state.duration_ms;
  return part;
}

}  // namespace

Endings::Endings(const AuditLog& log, const Registry& jobs, const std::string& data_dir)
    : log_(log), jobs_(jobs), folder_(std::filesystem::absolute(data_dir + "/unaudited")) {
  if (audit_ended(true)) watch();  // Not left to the watcher, which a short call at the command line may outrun.
}

FallbackJob::File Endings::make_expectation_file(const Job& job, int64_t row) const {
  const Record& record = job.record;
  const AuditPart part{row, record.machine.empty() ? "local" : record.machine};
  return {cat(folder_, '/', row, '-', job.id, ".json"), to_json(Expected{job.id, record.created_ms, part}).str()};
}

void Endings::expect(const Job& job, int64_t row) {
  const auto [path, content] = make_expectation_file(job, row);
  std::error_code seen_by_write;
  std::filesystem::create_directories(folder_, seen_by_write);
  replace_file(path, content);
  log_.set_part(describe_start(from_json<Expected>(JsonDocument(content).root())));
  watch();
}

void Endings::watch() {
  const std::lock_guard lock(mutex_);
  has_news_ = true;
  woken_.notify_one();
  if (watcher_.joinable()) return;
  watcher_ = std::jthread([this](const std::stop_token& stop) {
    const auto take_news = [this] { return std::exchange(has_news_, false); };
    do {
      const bool any_runs = audit_ended();
      std::unique_lock waiting(mutex_);
      any_runs ? woken_.wait_for(waiting, stop, kInterval, take_news) : woken_.wait(waiting, stop, take_news);
    } while (!stop.stop_requested());
  });
}

bool Endings::audit_ended(bool reports_running_jobs) const {
  bool any_runs = false;
  for (const std::string& name : names_in(folder_)) {
    const std::string path = cat(folder_, '/', name);
    const std::optional<Expected> expected = name.ends_with(".json") ? read_expected(path) : std::nullopt;
    if (!expected) continue;
    std::optional<Job> job = jobs_.find(expected->job);
    if (job && job->record.created_ms != expected->created_ms) job.reset();
    if (job && !has_job_ended(*job)) {
      any_runs = true;
      if (reports_running_jobs) log_.set_part(describe_start(*expected));
    } else if (log_.set_part(describe_ending(*expected, job))) {  // Of several reports, the first counts.
      unlink(path.c_str());
    }
  }
  return any_runs;
}

}  // namespace toolhost::processes
