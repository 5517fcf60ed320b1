#pragma once

#include <cstdint>
#include <string>
#include <toolhost/fields.hpp>
#include <vector>

namespace toolhost::processes {

/// [plugins.processes] in the config file.
struct Settings {
  std::string shell = "bash";
  std::vector<std::string> search_path;
  std::vector<std::string> pass_env;
  size_t max_jobs = 256;
  uint64_t log_mb_per_job = 32;
  uint64_t log_mb_total = 1024;

  static Fields<Settings> fields() {
    return {arg(&Settings::shell, "shell", "Runs each command, as SHELL -c COMMAND").not_empty().optional(),
            arg(&Settings::search_path, "search_path", "The folders of the commands' PATH, in place of those found")
                .optional(),
            arg(&Settings::pass_env, "pass_env", "Variables to pass on although they look like credentials").optional(),
            arg(&Settings::max_jobs, "max_jobs", "How many jobs may run at once").range(1, 10000).optional(),
            arg(&Settings::log_mb_per_job, "log_mb_per_job", "The cap on one job's logs").range(1, 1e6).optional(),
            arg(&Settings::log_mb_total, "log_mb_total", "The cap on all logs together").range(1, 1e7).optional()};
  }
};

}  // namespace toolhost::processes
