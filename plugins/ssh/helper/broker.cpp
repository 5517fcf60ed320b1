#include "helper/broker.hpp"

#include <unistd.h>

#include <csignal>
#include <thread>

#include "commands/attached.hpp"
#include "commands/broker_protocol.hpp"
#include "commands/descriptor_passing.hpp"
#include "commands/errands.hpp"

namespace toolhost::ssh {
namespace {

/// The thread of each request holds a reference to it.
class Broker {
 public:
  /// Replies, and then relays the request's command on the same thread, which saves a context switch.
  void serve_request(Fd socket) {
    BrokerReply reply;
    Errands::Runner relay_command;
    try {
      const std::optional<JsonDocument> message = receive_json_line(socket.get());
      if (!message) return;
      const auto request = from_json<BrokerRequest>(message->root());
      if (request.command) {
        if (std::shared_ptr<Attached> attached = prepare_command(*request.command, socket.get())) {
          reply.link_name = attached->link_name();
          relay_command = commands_.register_work(reply.link_name, [attached] { return attached->serve(); });
        }
      } else {
        reply.error = commands_.outcome(request.link_name, 8s)
                          .value_or("The machine does not answer, so the command may still be running there.");
      }
    } catch (const std::exception& error) {
      reply.error = error.what();
    }
    send_json_line(socket.get(), to_json(reply));
    socket = Fd();
    if (relay_command) relay_command();
  }

 private:
  /// Returns null for a job on a POSIX machine, which has its own connection.
  std::shared_ptr<Attached> prepare_command(const CommandRequest& request, int cancel_fd) {
    auto attached = std::make_shared<Attached>(*pool_, request.endpoint, request.seat, request.program);
    const bool replies_early = request.allows_early_reply && !request.is_job && pool_->has_idle(request.endpoint);
    // For a job too, so that what would stop it from starting is this request's error.
    if (!replies_early) attached->open_shell(cancel_fd);
    if (request.is_job && attached->dialect() == Dialect::posix) {
      attached->dismiss();
      return nullptr;
    }
    if (request.requires_posix) {
      attached->dismiss();
      throw Error("A job on Windows lasts as long as its connection. Leave out pty and restart.");
    }
    if (!replies_early) attached->post_guard(cancel_fd);
    return attached;
  }

  const std::shared_ptr<Pool> pool_ = std::make_shared<Pool>();
  Errands commands_;
};

}  // namespace

void run_broker(int control_socket) {
  (void)std::signal(SIGPIPE, SIG_IGN);
  const Event destroyed;
  std::shared_ptr<Broker> broker(new Broker, [&destroyed](const Broker* unused_broker) {
    delete unused_broker;
    destroyed.set();
  });
  while (std::optional<std::vector<Fd>> sockets = receive_descriptors(control_socket)) {
    for (Fd& socket : *sockets) {
      try {
        std::thread([broker, socket = std::move(socket)]() mutable {
          broker->serve_request(std::move(socket));
        }).detach();
      } catch (const std::system_error&) {
        continue;  // No thread is available. The closed socket fails this request, and running commands go on.
      }
    }
  }
  broker.reset();
  wait_readable({destroyed.fd()});
  _exit(0);  // Detached threads may still be returning, so static destructors must not run.
}

}  // namespace toolhost::ssh
