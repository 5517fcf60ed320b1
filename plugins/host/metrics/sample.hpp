#pragma once

#include "system/target.hpp"

namespace toolhost::host {

struct DiskUse {
  std::string mount, device, type;
  int64_t total = 0, used = 0, free = 0;
  double used_percent = 0, inodes_percent = 0;
  static Fields<DiskUse> fields();
};

struct Traffic {
  std::string name;
  int64_t received = 0, sent = 0, receive_rate = 0, send_rate = 0;
  static Fields<Traffic> fields();
};

struct Temperature {
  std::string sensor;
  double celsius = 0;
  static Fields<Temperature> fields();
};

struct Metrics {
  int64_t uptime = 0, cores = 0;
  double interval = 0, cpu_percent = 0, io_wait_percent = 0;
  std::vector<double> load;
  int64_t memory_total = 0, memory_available = 0, swap_total = 0, swap_used = 0;
  double memory_percent = 0;
  std::vector<DiskUse> disks;
  std::vector<Traffic> network;
  std::vector<Temperature> temperatures;
  static Fields<Metrics> fields();
};

/// Rates are measured since an earlier sample in `memory`. Only the first one of a machine has to wait.
Metrics measure(const Target& target, Memory& memory);

}  // namespace toolhost::host
