// A tool whose work always becomes a job.
#include <unistd.h>

#include <toolhost/plugin.hpp>
#include <toolhost/tasks.hpp>

namespace {

struct TaskInput {
  std::string gate;
  int exit_code = 0;
};

}  // namespace

TOOLHOST_PLUGIN(plugin, "tasks", "1.0.0") {
  using toolhost::arg;
  auto& tasks = plugin.keep<toolhost::Tasks>(plugin);
  plugin
      .tool("run_task", "Waits for a file, then returns a command's result.",
            arg(&TaskInput::gate, "gate", "The file's path"),
            arg(&TaskInput::exit_code, "exit_code", "In the result; the work throws if it is negative"))
      .mutates()
      .run([&tasks](const TaskInput& input, toolhost::Call& call) {
        return tasks.run(call, "task", 0, [input](toolhost::Task& task) {
          while (access(input.gate.c_str(), F_OK) != 0) {
            if (toolhost::wait_readable({task.cancel_fd()}, std::chrono::milliseconds(10)) >= 0) break;
          }
          if (input.exit_code < 0) throw toolhost::Error("exit_code is negative.");
          return toolhost::json_object({{"exit_code", input.exit_code}, {"duration_ms", 1}});
        });
      });
}
