#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "engine/engine.hpp"

namespace toolhost::containers {

struct ContainerStats {
  static constexpr std::string_view kPlural = "containers";
  std::string name{};
  std::optional<bool> stopped{};
  std::optional<double> cpu_percent{};
  std::optional<double> memory_mb{};
  std::optional<double> memory_limit_mb{};
  std::optional<double> received_mb{};
  std::optional<double> sent_mb{};
  std::optional<double> disk_read_mb{};
  std::optional<double> disk_written_mb{};
  std::optional<int64_t> processes{};

  static Fields<ContainerStats> fields();
};

/// An engine takes a second or two to measure CPU use, and then sends a sample each second. So this keeps listening
/// for a while after a call, and the next call is answered at once.
class Sampler {
 public:
  /// The latest sample of each container, without its name.
  std::vector<ContainerStats> samples(const Engine& engine, const Strings& ids);

 private:
  class Feed;
  static std::vector<ContainerStats> remote_samples(const Engine& engine, const Strings& ids);

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Feed>> feeds_;
};

}  // namespace toolhost::containers
