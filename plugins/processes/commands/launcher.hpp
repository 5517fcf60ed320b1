#pragma once

#include <mutex>
#include <string>
#include <toolhost/posix.hpp>
#include <toolhost/services/exec.hpp>
#include <vector>

#include "common/protocol.hpp"
#include "settings.hpp"

namespace toolhost::processes {

/// Our end of an attached supervisor. Dropping it ends the supervisor, and a command that has neither been
/// released nor been given a FallbackJob.
struct Attachment {
  Fd socket;
  std::string identity;  // See identity_of().
};

/// Throws Error for a request that can run on no machine.
void check_request(const Exec::Request& request);

/// Works out how a command starts, and has supervisors ready for it. It does nothing until first asked.
class Launcher {
 public:
  Launcher(Settings settings, const std::string& plugin_dir);

  /// Throws Error for a request that cannot run.
  Launch prepare(const Exec::Request& request);

  Attachment take();
  /// Only for a supervisor whose command is over and never became a job.
  void give_back(Attachment supervisor);

 private:
  const std::string& search_path();
  std::string ask_login_shell_for_path();

  const Settings settings_;
  const std::string program_;
  std::once_flag path_found_;
  std::string path_;
  std::mutex mutex_;
  std::vector<Attachment> idle_;
};

}  // namespace toolhost::processes
