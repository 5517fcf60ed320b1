// Offers the exec and ssh services as tools, as another plugin would use them.
#include <unistd.h>

#include <toolhost/services/ssh.hpp>

namespace {

struct Conversation {
  std::string machine;
  std::vector<std::string> argv;
  std::vector<std::string> lines;
};

}  // namespace

TOOLHOST_PLUGIN(plugin, "remote", "1.0.0") {
  using namespace toolhost;
  plugin.tool<Exec::Request>("exec", "Calls the exec service.")
      .run([exec = Use<Exec>(plugin)](const Exec::Request& in, Call& call) { return exec(in, call); });

  plugin
      .tool("converse", "Sends each line once the one before has been answered.",
            arg(&Conversation::machine, "machine", "Where"), arg(&Conversation::argv, "argv", "The program"),
            arg(&Conversation::lines, "lines", "What to send"))
      .run([ssh = Use<Ssh>(plugin)](const Conversation& in, Call& call) {
        const RemoteProgram program(ssh({.command = {.argv = in.argv, .machine = in.machine}}, call));
        std::string heard;
        for (const std::string& line : in.lines) {
          write_all(program.socket(), line);
          for (char byte = 0; byte != '\n' && read(program.socket(), &byte, 1) == 1;) heard += byte;
        }
        return heard + program.errors();
      });
}
