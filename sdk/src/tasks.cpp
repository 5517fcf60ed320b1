#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <thread>
#include <toolhost/bytes.hpp>
#include <toolhost/tasks.hpp>

namespace toolhost {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr size_t kMaxWaitingReports = 5000;
constexpr milliseconds kReportInterval{200};

/// The job is this script. It prints the lines that come through a named pipe, and exits as the last one says. So
/// logs, limits, `read` and `kill` work as for any command, and the work learns of a kill when the pipe breaks.
constexpr const char* kStandIn = R"(while IFS= read -r line; do
  case $line in [01]) exit "$line" ;; *) printf '%s\n' "${line#>}" ;; esac
done <"$1"
echo "toolhost ended before this work did." >&2
exit 1)";

std::string as_output(std::string_view text) {
  std::string lines = ">";
  for (const char letter : text) lines.append(1, letter).append(letter == '\n' ? ">" : "");
  return lines + '\n';
}

Clock::time_point deadline_for(const CallerInfo& caller, std::optional<double> wait_seconds) {
  if (!caller.time_to_wait()) return Clock::time_point::max();
  const int64_t most = caller.time_to_wait()->count();
  return Clock::now() + milliseconds(wait_seconds ? std::min(most, static_cast<int64_t>(*wait_seconds * 1000)) : most);
}

/// Waits for the job to open its end. Empty if it never does.
Fd open_for_writing(const std::string& pipe) {
  for (const auto deadline = Clock::now() + std::chrono::seconds(10); Clock::now() < deadline;) {
    if (Fd end(open(pipe.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC)); end) return end;
    std::this_thread::sleep_for(milliseconds(2));
  }
  return {};
}

}  // namespace

void Task::report(std::string_view line) {
  const std::lock_guard lock(mutex_);
  if (reports_.size() == kMaxWaitingReports) {
    reports_.pop_front();
    reports_.front() = "[Lines came too fast, and some are left out here.]";
  }
  reports_.emplace_back(line);
}

std::deque<std::string> Task::take_reports() {
  const std::lock_guard lock(mutex_);
  return std::exchange(reports_, {});
}

struct Tasks::Running {
  explicit Running(Work work) {
    worker = std::jthread([this, work = std::move(work)] {
      try {
        result = work(task);
      } catch (const std::exception& failure) {
        error = failure.what();
      }
      ended = true;
      wake.set();
    });
  }
  ~Running() { task.cancel_.set(); }

  /// The job's exit code only says whether the work threw, so the work's own result is reported for it.
  void report_result(const AuditLog& audit) const {
    if (!audit_part) return;
    const WorkResult work =
        error ? WorkResult{WorkOutcome::failed, 1, *error} : infer_work_result(result.parse().root());
    WorkPart part = *audit_part;
    part.outcome = work.outcome;
    part.exit_code = work.exit_code;
    part.duration_ms = std::chrono::duration_cast<milliseconds>(Clock::now() - start_time).count();
    part.note = work.note;
    audit.set_part(part);
  }

  const Clock::time_point start_time = Clock::now();
  std::optional<WorkPart> audit_part;  // Under the name that the job has in the call's row.
  Task task;
  JsonText result;
  std::optional<std::string> error;
  std::atomic<bool> ended = false;
  Event wake;
  std::jthread worker;
  std::jthread feeder;
};

Tasks::Tasks(Plugin& plugin) : audit_(plugin), exec_(plugin), folder_(plugin.paths().data_dir) {}

Tasks::~Tasks() {
  for (const auto& job : jobs_) job->task.cancel_.set();
}

JsonText Tasks::run(const Call& call, const std::string& label, std::optional<double> wait_seconds, Work work) {
  const Clock::time_point deadline = deadline_for(call.caller(), wait_seconds);
  auto running = std::make_unique<Running>(std::move(work));
  std::string shown;
  for (int step = 0; !running->ended;) {
    const Clock::time_point now = Clock::now();
    if (now >= deadline) return become_job(std::move(running), call, label);
    const auto left = std::chrono::ceil<milliseconds>(deadline - now);
    wait_readable({running->wake.fd(), call.cancel_fd()}, std::min(kReportInterval, left));
    if (call.cancelled()) throw Error("The call was cancelled.");
    const std::lock_guard lock(running->task.mutex_);
    if (const auto& reports = running->task.reports_; !reports.empty() && reports.back() != shown) {
      shown = reports.back();
      call.progress(++step, {}, abridge(shown, 300));
    }
  }
  if (running->error) throw Error(*running->error);
  return running->result;
}

JsonText Tasks::become_job(std::unique_ptr<Running> running, const Call& call, const std::string& label) {
  std::filesystem::create_directories(folder_);
  const std::string path = std::filesystem::absolute(cat(folder_, "/job-", random_hex(8)));
  if (mkfifo(path.c_str(), S_IRUSR | S_IWUSR) != 0) throw system_failure(cat("Cannot make ", path));
  const std::unique_ptr<const char, int (*)(const char*)> remover(path.c_str(), unlink);
  const Exec::Reply job = exec_({.argv = {"/bin/sh", "-c", kStandIn, "sh", path},
                                 .directory = "/",
                                 .background = Exec::Background::at_once,
                                 .label = label},
                                call);
  Fd pipe = open_for_writing(path);
  if (!pipe) throw Error("The work was stopped, since its job did not start. Try again.");
  if (const auto row = audit_.row_of(call)) running->audit_part = {.row = *row, .name = job.process_id.value_or("")};
  running->feeder = std::jthread([this, fed = running.get(), pipe = std::move(pipe)] { feed_job(*fed, pipe); });

  const std::lock_guard lock(mutex_);
  std::erase_if(jobs_, [](const auto& earlier) { return earlier->ended.load(); });
  jobs_.push_back(std::move(running));
  return json_object({{"process_id", job.process_id},
                      {"note",
                       "The work goes on as a job. Follow it with read, where the last line will be its result, or "
                       "end it with kill."}});
}

void Tasks::feed_job(Running& running, const Fd& pipe) const {
  for (bool ended = false; !ended;) {
    // The writing end of a pipe wakes a poll only when the reader has gone.
    bool killed = wait_readable({running.wake.fd(), pipe.get()}, kReportInterval) == pipe.get();
    ended = running.ended;
    std::string lines;
    for (const std::string& line : running.task.take_reports()) lines += as_output(line);
    if (ended) lines += running.error ? as_output(*running.error) + "1\n" : as_output(running.result.str()) + "0\n";
    if (ended && !killed) running.report_result(audit_);
    killed = killed || !write_all(pipe.get(), lines);
    if (killed) return running.task.cancel_.set();
  }
}

}  // namespace toolhost
