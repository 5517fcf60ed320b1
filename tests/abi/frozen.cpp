// Uses the parts of the base ABI that answer later, from a thread of the plugin's own.
#include <poll.h>
#include <toolhost/plugin.h>

#include <mutex>
#include <thread>
#include <vector>

namespace {

struct Threads {
  std::mutex mutex;
  std::vector<std::jthread> running;
};

void answer(const th_host* host, th_call* call) {
  th_bytes unused;
  if (host->argument(call, "forever", &unused) == TH_ARGUMENT_JSON) {
    host->log(host, TH_LOG_INFO, {TH_LITERAL("waiting")});
    pollfd cancelled{host->cancel_fd(call), POLLIN, 0};
    poll(&cancelled, 1, -1);
    if (host->is_cancelled(call) != 0) host->log(host, TH_LOG_INFO, {TH_LITERAL("cancelled")});
  }
  host->reply(call, TH_BLOCK, {TH_LITERAL(R"({"type": "text", "text": "later"})")});
  host->finish(call, TH_OK);
}

th_status defer(const th_host* host, th_call* call, th_bytes /*input*/, void* data) {
  auto& threads = *static_cast<Threads*>(data);
  const std::lock_guard lock(threads.mutex);
  threads.running.emplace_back(answer, host, call);
  return TH_PENDING;
}

th_status start(const th_host* host, void** instance, const th_sink* error) {
  *instance = new Threads;
  const th_bytes declaration{
      TH_LITERAL(R"({"name": "defer", "description": "-", "effect": "read", "non_blocking": true})")};
  const th_offer offer{sizeof offer, TH_KIND_TOOL, declaration, defer, nullptr, *instance, nullptr};
  return host->offer(host, &offer, error);
}

void stop(void* instance) { delete static_cast<Threads*>(instance); }

}  // namespace

const th_plugin th_entry = {sizeof(th_plugin), TH_ABI_VERSION, "frozen_cpp", "1", start, stop};
