// The ssh plugin's work outside toolhost: a job or the broker, which may outlive it, or an answer to one of OpenSSH's
// prompts.
#include <unistd.h>

#include <cstdlib>

#include "commands/broker_protocol.hpp"
#include "helper/broker.hpp"
#include "helper/job.hpp"
#include "transport/openssh_login.hpp"

int main(int argc, char** argv) {
  using namespace toolhost;
  using namespace toolhost::ssh;
  try {
    if (const std::string order = variable(kJobVariable); !order.empty()) {
      unsetenv(kJobVariable);
      return Job(from_json<JobOrder>(JsonDocument(order).root())).run();
    }
    if (argc == 2 && argv[1] == kBrokerArgument && variable(kAnswersVariable).empty()) run_broker(STDIN_FILENO);
    if (argc != 2 || variable(kAnswersVariable).empty()) throw Error("Only the ssh plugin starts this program.");
    const std::optional<std::string> answer = answer_prompt(argv[1]);
    return answer && write_all(STDOUT_FILENO, *answer + '\n') ? 0 : 1;
  } catch (const std::exception& error) {
    write_all(STDERR_FILENO, cat("[toolhost: ", error.what(), "]\n"));
    return 255;
  }
}
