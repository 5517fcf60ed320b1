#pragma once

#include <mutex>

#include "context.hpp"

namespace toolhost::buttons {

/// Offers each granted button that has a tool_name as a tool of its own.
class Publisher {
 public:
  Publisher(Plugin& plugin, const Context& context) : plugin_(plugin), context_(context) {}

  /// Brings the offers in line with the catalog.
  void refresh();

 private:
  void offer(const Button& button);

  Plugin& plugin_;
  const Context& context_;
  std::mutex mutex_;
  std::map<std::string, JsonText> offered_;  // A tool's name, and the button as it was then.
};

}  // namespace toolhost::buttons
