#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/protocol.hpp"
#include "jobs/job.hpp"
#include "settings.hpp"

namespace toolhost::processes {

/// The folder of all jobs, which every toolhost with the same state folder shares.
class Registry {
 public:
  Registry(Settings settings, const std::string& data_dir);

  /// Makes a job's folder, under `name` or an id that the command suggests. Throws Error if that would
  /// double a job that still runs, or if it is from `run` and no more may.
  Job add(Record record, const std::string& name = {}) const;
  /// Gives a job that is over to a new supervisor, and keeps its logs. Throws Error if it runs again already.
  Job renew(const Job& job, Record record) const;
  void remove(const Job& job) const;
  /// Throws Error if no more jobs may run.
  void check_room() const;

  /// Throws Error, with the ids that there are, unless the caller may see it.
  Job get(std::string_view id, const CallerInfo& caller) const;
  std::optional<Job> find(const std::string& id) const;
  /// In order.
  std::vector<std::string> ids() const;
  std::vector<Job> all() const;

  Recording recording_for(const Job& job) const;
  /// A job with a random id that is not on disk yet, and the file that would register it.
  std::pair<Job, FallbackJob::File> make_unregistered_job(Record record) const;

 private:
  Fd lock() const;
  void forget_oldest(std::vector<Job> jobs) const;

  Settings settings_;
  std::string folder_;
};

/// A record of what this toolhost starts for `caller`.
Record record_for(const CallerInfo& caller, std::string command, std::string directory, std::string supervisor,
                  bool keep);

}  // namespace toolhost::processes
