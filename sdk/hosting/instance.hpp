#pragma once

#include <toolhost/plugin.h>

#include "hosting/backend.hpp"

namespace toolhost::hosting {

/// The host's side of the C ABI for one started plugin. Destroy its handlers before it.
class Instance : private th_host {
 public:
  /// Throws Error if `entry` is for another ABI.
  Instance(const th_plugin& entry, Backend& backend);
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance();

  /// Throws Error with the plugin's reason.
  void start();

  static Backend& backend_of(const th_host* host) { return static_cast<const Instance*>(host)->backend_; }

 private:
  const th_plugin& entry_;
  Backend& backend_;
  void* state_ = nullptr;
  bool started_ = false;
};

/// The table of an extension, or null.
const void* find_extension(std::string_view id);

/// Runs `work` for a plugin: an exception becomes TH_FAILED and a reason in `sink`.
template <class Work>
th_status serve_plugin(const th_sink* sink, Work work) noexcept {
  try {
    work();
    return TH_OK;
  } catch (const std::exception& error) {
    const std::string_view reason = error.what();
    if (sink != nullptr) sink->write(sink->context, {reason.data(), reason.size()});
    return TH_FAILED;
  }
}

}  // namespace toolhost::hosting
