#pragma once

#include <thread>
#include <toolhost/posix.hpp>

#include "core/store/state.hpp"

namespace toolhost {

/// Whether a running process refuses calls because the state at `state_directory` was replaced under it.
bool has_detached_process(const std::string& state_directory);

/// Detects, on a thread of its own, that another program has replaced the store's files or changed the key file, so
/// that a read call needs no system call for that. One instance in each long-running process.
class StateWatcher {
 public:
  explicit StateWatcher(State& state);
  StateWatcher(const StateWatcher&) = delete;
  StateWatcher& operator=(const StateWatcher&) = delete;
  ~StateWatcher();

 private:
  void watch_files();
  bool read_overwrite_events();
  void publish_detachment();

  State& state_;
  Fd inotify_;
  int changes_watch_ = -1;
  Fd detachment_lock_;
  Event stop_requested_;
  std::thread thread_;
};

}  // namespace toolhost
