#include "jobs/registry.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "common/files.hpp"
#include "common/linux_processes.hpp"
#include "jobs/names.hpp"

namespace toolhost::processes {
namespace {

/// Counted apart for `run` and for other tools, so that long outputs never push a server's log out.
constexpr size_t kFinishedJobsKept = 100;
constexpr size_t kIdsInAnError = 50;

const Job* with_id(const std::vector<Job>& jobs, const std::string& id) {
  const auto found = std::ranges::find(jobs, id, &Job::id);
  return found != jobs.end() ? &*found : nullptr;
}

bool may_replace(const Job& old, const Record& record) {
  return old.state.over() && record.from_run && old.record.caller == record.caller;
}

std::string checked_name(const std::vector<Job>& jobs, const std::string& name) {
  if (!is_valid_id(name)) {
    throw Error(cat("name: \"", abridge(name, 80), "\" cannot be an id. Use up to ", kMaxIdBytes,
                    " letters, digits, '_', '-' and '.', and start with a letter or digit."));
  }
  if (const Job* holder = with_id(jobs, name); holder != nullptr && !holder->state.over()) {
    throw Error(cat("Process '", name, "' already exists. Restart it, kill it first, or choose another name."));
  }
  return name;
}

std::string free_id(const std::vector<Job>& jobs, const Record& record) {
  for (const Job& job : jobs) {
    const bool same = job.record.command == record.command && job.record.directory == record.directory &&
                      job.record.machine == record.machine;
    if (record.from_run && same && !job.state.over()) {
      throw Error(cat("Process '", job.id, "' already exists. It runs the same command in the same folder: ",
                      "restart it, or give the second copy a name."));
    }
  }
  const std::string base = id_for(record.command);
  for (int copy = 1;; ++copy) {
    std::string id = copy == 1 ? base : cat(base, '_', copy);
    if (const Job* holder = with_id(jobs, id); holder == nullptr || may_replace(*holder, record)) return id;
  }
}

void save(const Job& job) {
  // The record first: a fresh state beside the old supervisor would read as a job that was lost.
  replace_file(job.folder + "/job.json", to_json(job.record).str());
  if (!write_state(job.folder, job.state)) throw system_failure(cat("Cannot write in ", job.folder));
}

}  // namespace

Registry::Registry(Settings settings, const std::string& data_dir)
    : settings_(std::move(settings)), folder_(std::filesystem::absolute(data_dir + "/jobs")) {}

Fd Registry::lock() const {
  std::error_code seen_by_open;
  std::filesystem::create_directories(folder_, seen_by_open);
  Fd folder = open_file(folder_, O_RDONLY | O_DIRECTORY);
  if (!folder || flock(folder.get(), LOCK_EX) != 0) throw system_failure(cat("Cannot keep jobs in ", folder_));
  return folder;
}

Job Registry::add(Record record, const std::string& name) const {
  const Fd locked = lock();
  if (record.from_run) check_room();
  std::vector<Job> jobs = all();
  const std::string id = name.empty() ? free_id(jobs, record) : checked_name(jobs, name);
  std::erase_if(jobs, [&](const Job& job) { return job.id == id; });
  forget_oldest(std::move(jobs));

  Job job{id, cat(folder_, '/', id), std::move(record)};
  remove(job);
  if (mkdir(job.folder.c_str(), S_IRWXU) != 0) throw system_failure(cat("Cannot make ", job.folder));
  try {
    save(job);
  } catch (const Error&) {
    remove(job);
    throw;
  }
  return job;
}

Job Registry::renew(const Job& job, Record record) const {
  const Fd locked = lock();
  const std::optional<Job> now = find(job.id);
  if (!now || now->record.supervisor != job.record.supervisor) {
    throw Error(cat("Another call has restarted or replaced '", job.id, "' meanwhile. See list."));
  }
  check_room();
  record.created_ms = job.record.created_ms;
  Job renewed{job.id, job.folder, std::move(record), {.restarts = now->state.restarts + 1}};
  save(renewed);
  return renewed;
}

void Registry::remove(const Job& job) const {
  std::error_code left_for_next_time;
  std::filesystem::remove_all(cat(folder_, '/', job.id), left_for_next_time);
}

void Registry::forget_oldest(std::vector<Job> jobs) const {
  std::ranges::sort(jobs, std::greater{}, [](const Job& job) { return job.state.started_ms + job.state.duration_ms; });
  std::array<size_t, 2> kept{};
  for (const Job& job : jobs) {
    if (job.state.over() && ++kept[job.record.from_run ? 1 : 0] > kFinishedJobsKept) remove(job);
  }
}

void Registry::check_room() const {
  if (ids().size() < settings_.max_jobs) return;
  const auto running = std::ranges::count_if(all(), [](const Job& job) { return !job.state.over(); });
  if (static_cast<size_t>(running) < settings_.max_jobs) return;
  throw Error(
      cat(running, " jobs are running, which is the limit. Stop some, or raise max_jobs under [plugins.processes]."));
}

std::optional<Job> Registry::find(const std::string& id) const { return Job::load(id, cat(folder_, '/', id)); }

Job Registry::get(std::string_view id, const CallerInfo& caller) const {
  id = trim(id);
  if (auto job = is_valid_id(id) ? find(std::string(id)) : std::nullopt; job && job->visible_to(caller)) return *job;
  std::vector<std::string> known;
  for (const Job& job : all()) {
    if (job.visible_to(caller)) known.push_back(job.id);
  }
  const std::string unknown = cat("Process '", abridge(id, 80), "' not found.", did_you_mean(id, known));
  if (known.empty()) throw Error(unknown + " There are no processes.");
  const bool more = known.size() > kIdsInAnError;
  known.resize(std::min(known.size(), kIdsInAnError));
  throw Error(cat(unknown, " Known processes: ", join(known, ", "), more ? ", and more in list." : "."));
}

std::vector<std::string> Registry::ids() const {
  std::vector<std::string> names = names_in(folder_);
  std::ranges::sort(names);
  return names;
}

std::vector<Job> Registry::all() const {
  std::vector<Job> jobs;
  for (const std::string& id : ids()) {
    if (auto job = find(id)) jobs.push_back(std::move(*job));
  }
  return jobs;
}

Recording Registry::recording_for(const Job& job) const {
  constexpr unsigned kMegabyteShift = 20;
  return {job.folder, settings_.log_mb_per_job << kMegabyteShift, settings_.log_mb_total << kMegabyteShift,
          job.state.restarts};
}

std::pair<Job, FallbackJob::File> Registry::make_unregistered_job(Record record) const {
  const std::string id = "detached_" + random_hex(4);
  Job job{id, cat(folder_, '/', id), std::move(record)};
  FallbackJob::File file{job.folder + "/job.json", to_json(job.record).str()};
  return {std::move(job), std::move(file)};
}

Record record_for(const CallerInfo& caller, std::string command, std::string directory, std::string supervisor,
                  bool keep) {
  static const std::string host_identity = identity_of(getpid());
  return {.command = std::move(command),
          .directory = std::move(directory),
          .caller = caller.id,
          .host = host_identity,
          .supervisor = std::move(supervisor),
          .keep = keep || keeps_jobs(caller),
          .created_ms = unix_time_ms()};
}

}  // namespace toolhost::processes
