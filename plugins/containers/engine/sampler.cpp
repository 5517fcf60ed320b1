#include "engine/sampler.hpp"

#include <cmath>
#include <deque>
#include <thread>

#include "engine/endpoint.hpp"

namespace toolhost::containers {
namespace {

constexpr seconds kListenTime{30};
constexpr size_t kRemoteFeeds = 12;

ContainerStats summary_of(Json now, Json before) {
  const auto cpu = [](Json sample) { return number_in(sample["cpu_stats"]["cpu_usage"]["total_usage"]); };
  const auto time = [](Json sample) { return parse_time(sample["read"].string()).value_or(0); };
  const auto used = static_cast<double>(std::max<int64_t>(cpu(now) - cpu(before), 0));
  const auto passed = static_cast<double>(std::max<int64_t>(time(now) - time(before), 1));

  // As `docker stats` does, leave out the file cache that the kernel can take back. Its name depends on the cgroup.
  const Json memory = now["memory_stats"];
  const int64_t cache =
      memory["stats"]["total_inactive_file"].integer().value_or(number_in(memory["stats"]["inactive_file"]));

  int64_t received = 0;
  int64_t sent = 0;
  for (const auto [name, network] : now["networks"].members()) {
    received += number_in(network["rx_bytes"]);
    sent += number_in(network["tx_bytes"]);
  }
  std::map<std::string, int64_t> disk;
  for (const Json entry : now["blkio_stats"]["io_service_bytes_recursive"].items()) {
    disk[lower_case(entry["op"].string())] += number_in(entry["value"]);
  }
  return {.cpu_percent = std::round(used / passed * 1000) / 10,
          .memory_mb = in_megabytes(std::max<int64_t>(number_in(memory["usage"]) - cache, 0)),
          .memory_limit_mb = in_megabytes(number_in(memory["limit"])),
          .received_mb = in_megabytes(received),
          .sent_mb = in_megabytes(sent),
          .disk_read_mb = in_megabytes(disk["read"]),
          .disk_written_mb = in_megabytes(disk["write"]),
          .processes = now["pids_stats"]["current"].integer()};
}

}  // namespace

Fields<ContainerStats> ContainerStats::fields() {
  return {arg(&ContainerStats::name, "name", "The container's name"),
          arg(&ContainerStats::stopped, "stopped", "It has stopped meanwhile, so there are no figures"),
          arg(&ContainerStats::cpu_percent, "cpu_percent", "100 is one core"),
          arg(&ContainerStats::memory_mb, "memory_mb", "Memory in use, without the file cache"),
          arg(&ContainerStats::memory_limit_mb, "memory_limit_mb", "Its limit, or all of the machine's memory"),
          arg(&ContainerStats::received_mb, "received_mb", "Over the network, since it started"),
          arg(&ContainerStats::sent_mb, "sent_mb", "Over the network, since it started"),
          arg(&ContainerStats::disk_read_mb, "disk_read_mb", "Since it started"),
          arg(&ContainerStats::disk_written_mb, "disk_written_mb", "Since it started"),
          arg(&ContainerStats::processes, "processes", "Processes and threads")};
}

class Sampler::Feed {
 public:
  Feed(const Engine& engine, const std::string& id, seconds time)
      : until_(Clock::now() + time),
        listener_([this, own = engine.cancelled_by(stop_.fd()), id] { listen(own, id); }) {}
  ~Feed() { stop_.set(); }

  /// Asks it to go on. False if it has ended.
  bool renew() {
    const std::lock_guard lock(mutex_);
    until_ = Clock::now() + kListenTime;
    return !ended_;
  }
  bool ended() {
    const std::lock_guard lock(mutex_);
    return ended_;
  }

  ContainerStats latest(int cancel_fd) {
    if (wait_readable({ready_.fd(), cancel_fd}) == cancel_fd) throw Cancelled();
    const std::lock_guard lock(mutex_);
    if (!error_.empty()) throw Error(error_);
    return latest_.value_or(ContainerStats{.stopped = true});
  }

 private:
  void listen(const Engine& engine, const std::string& id) {
    std::string error;
    JsonDocument before;
    try {
      engine.messages({.path = cat("/containers/", id, "/stats"), .silence = seconds(20)}, [&](Json sample) {
        const bool runs = parse_time(sample["read"].string()).has_value();  // A stopped one has the year 1.
        const std::lock_guard lock(mutex_);
        if (before.root() && runs) {
          latest_ = summary_of(sample, before.root());
          ready_.set();
        }
        before.parse(sample.text());
        ended_ = !runs || (latest_ && Clock::now() > until_);
        return !ended_;
      });
    } catch (const Refusal& refusal) {
      if (refusal.status != 404 && refusal.status != 409) error = refusal.what();
    } catch (const std::exception& failure) {
      error = failure.what();
    }
    const std::lock_guard lock(mutex_);
    error_ = error;
    ended_ = true;
    ready_.set();
  }

  std::mutex mutex_;
  Clock::time_point until_;
  std::optional<ContainerStats> latest_;
  std::string error_;
  bool ended_ = false;
  Event ready_;
  Event stop_;
  std::jthread listener_;
};

/// Each feed from another machine takes an SSH connection, so only a few run at a time, and none lingers.
std::vector<ContainerStats> Sampler::remote_samples(const Engine& engine, const Strings& ids) {
  std::vector<ContainerStats> found;
  std::deque<Feed> feeds;
  for (size_t next = 0; found.size() < ids.size(); feeds.pop_front()) {
    while (next < ids.size() && feeds.size() < kRemoteFeeds) feeds.emplace_back(engine, ids[next++], seconds(0));
    found.push_back(feeds.front().latest(engine.cancel_fd()));
  }
  return found;
}

std::vector<ContainerStats> Sampler::samples(const Engine& engine, const Strings& ids) {
  if (engine.address().dial) return remote_samples(engine, ids);
  std::vector<std::shared_ptr<Feed>> wanted;
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(feeds_, [](const auto& entry) { return entry.second->ended(); });
    for (const std::string& id : ids) {
      std::shared_ptr<Feed>& feed = feeds_[id];
      if (!feed || !feed->renew()) feed = std::make_shared<Feed>(engine, id, kListenTime);
      wanted.push_back(feed);
    }
  }
  std::vector<ContainerStats> found;
  for (const auto& feed : wanted) found.push_back(feed->latest(engine.cancel_fd()));
  return found;
}

}  // namespace toolhost::containers
