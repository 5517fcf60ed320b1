// Long work inside a plugin, which turns into a job when it outlasts its call.
//
//   Tasks& tasks = plugin.keep<Tasks>(plugin);  // Last, so that it goes before whatever the work uses.
//   return tasks.run(call, "Back up", std::nullopt, [in](Task& task) {
//     task.report("Copying");
//     return json_object({{"copied", 3}});
//   });
#pragma once

#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <toolhost/audit.hpp>
#include <toolhost/posix.hpp>
#include <toolhost/services/exec.hpp>

namespace toolhost {

/// What the work has in place of a Call, which may be over before it is.
class Task {
 public:
  /// Becomes readable when the call is cancelled, the job is killed or the plugin stops. End soon after.
  int cancel_fd() const { return cancel_.fd(); }
  /// A progress message during the call, and a line of the job's output after it.
  void report(std::string_view line);

 private:
  friend class Tasks;
  std::deque<std::string> take_reports();

  Event cancel_;
  std::mutex mutex_;
  std::deque<std::string> reports_;
};

class Tasks {
 public:
  /// It must hold copies of what it needs from the call. To fail, it throws Error.
  using Work = std::function<JsonText(Task&)>;

  /// While the plugin starts.
  explicit Tasks(Plugin& plugin);
  /// Cancels the jobs, and waits for them.
  ~Tasks();

  /// The result of `work`, which runs on a thread of its own. After `wait_seconds`, or shortly before the call's time
  /// is up, it gives {process_id, note} instead; that job's last line is then the result, or the error with exit
  /// code 1, and the call's audit row gets that outcome. The command line waits for as long as it takes.
  JsonText run(const Call& call, const std::string& label, std::optional<double> wait_seconds, Work work);

 private:
  struct Running;
  JsonText become_job(std::unique_ptr<Running> running, const Call& call, const std::string& label);
  void feed_job(Running& running, const Fd& pipe) const;

  AuditLog audit_;
  Use<Exec> exec_;
  std::string folder_;
  std::mutex mutex_;
  std::list<std::unique_ptr<Running>> jobs_;
};

}  // namespace toolhost
