// Telling the client things: progress, log lines, and that a list has changed.
#include <chrono>
#include <mutex>
#include <toolhost/prompts.hpp>

#include "everything.hpp"

namespace everything {
namespace {

using toolhost::Call;
using toolhost::Plugin;

constexpr std::chrono::milliseconds kStep(50);

const char* work_with_progress(Call& call) {
  for (const int done : {0, 50, 100}) {
    if (done > 0) call.sleep_for(kStep);
    call.progress(done, 100);
  }
  return "The work is done.";
}

const char* work_with_logging(Call& call) {
  call.log("info", "The work starts.");
  call.sleep_for(kStep);
  call.log("info", "The work is half done.");
  call.sleep_for(kStep);
  call.log("info", "The work ends.");
  return "The work is done.";
}

/// The tool and the prompt that come and go. The host tells its clients about each change by itself.
class Extras {
 public:
  explicit Extras(Plugin& plugin) : plugin_(plugin) {}

  const char* toggle_tool() {
    const std::lock_guard lock(mutex_);
    has_tool_ = !has_tool_;
    if (!has_tool_) {
      plugin_.withdraw_tool("test_extra_tool");
      return "test_extra_tool is gone.";
    }
    plugin_.tool("test_extra_tool", "Comes and goes.").read_only().run([] { return "Here for now."; });
    return "test_extra_tool is there.";
  }

  const char* toggle_prompt() {
    const std::lock_guard lock(mutex_);
    has_prompt_ = !has_prompt_;
    if (!has_prompt_) {
      toolhost::withdraw_prompt(plugin_, "test_extra_prompt");
      return "test_extra_prompt is gone.";
    }
    toolhost::add_prompt(plugin_, {"test_extra_prompt", "Comes and goes."}, [] { return "Here for now."; });
    return "test_extra_prompt is there.";
  }

 private:
  Plugin& plugin_;
  std::mutex mutex_;  // Handlers run side by side.
  bool has_tool_ = false;
  bool has_prompt_ = false;
};

}  // namespace

void add_notifying_tools(Plugin& plugin) {
  plugin.tool("test_tool_with_progress", "Reports its progress three times.").read_only().run(work_with_progress);
  for (const char* name : {"test_tool_with_logging", "test_logging_tool"}) {
    plugin.tool(name, "Sends three lines to the client's log.").read_only().run(work_with_logging);
  }

  auto& extras = plugin.keep<Extras>(plugin);
  plugin.tool("test_trigger_tool_change", "Adds a tool, or takes it away again.").read_only().run([&extras] {
    return extras.toggle_tool();
  });
  plugin.tool("test_trigger_prompt_change", "Adds a prompt, or takes it away again.").read_only().run([&extras] {
    return extras.toggle_prompt();
  });
}

}  // namespace everything
