#include "core/http/status.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <toolhost/strings.hpp>

#include "core/base/build_info.hpp"
#include "core/store/audit_retention.hpp"

namespace toolhost::http {
namespace {

/// Every label is a portable name or a version, so none needs escaping.
class Exposition {
 public:
  void family(std::string_view name, std::string_view type, std::string_view help) {
    name_ = name;
    text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
  }
  template <class Number>
  void sample(std::string_view suffix_and_labels, Number value) {
    text += fmt::format("{}{} {}\n", name_, suffix_and_labels, value);
  }
  template <class Number>
  void single(std::string_view name, std::string_view type, std::string_view help, Number value) {
    family(name, type, help);
    sample("", value);
  }

  std::string text;

 private:
  std::string_view name_;
};

/// A server that has only been idle is healthy.
bool has_clock_jumped(State& state) {
  const std::optional<ClockProblem> problem = find_clock_problem(state.database);
  return problem && (problem->is_certain || problem->is_recorded);
}

void add_calls(Exposition& out, const Registry& registry) {
  out.family("toolhost_tool_calls_total", "counter", "Calls of each tool. A stopped one never reached the tool.");
  for (const Entry& entry : registry.all(Kind::tool)) {
    const Tally& tally = *entry.offer->tally;
    if (tally.ok + tally.failed + tally.stopped == 0) continue;
    for (const auto& [outcome, count] :
         {std::pair("ok", &tally.ok), {"failed", &tally.failed}, {"stopped", &tally.stopped}}) {
      out.sample(cat("{tool=\"", entry.offer->name, "\",outcome=\"", outcome, "\"}"), count->load());
    }
  }
  out.family("toolhost_tool_run_seconds", "summary", "How long tools ran, apart from reads that never wait.");
  for (const Entry& entry : registry.all(Kind::tool)) {
    const Tally& tally = *entry.offer->tally;
    if (tally.timed == 0) continue;
    out.sample(cat("_sum{tool=\"", entry.offer->name, "\"}"), static_cast<double>(tally.microseconds) / 1e6);
    out.sample(cat("_count{tool=\"", entry.offer->name, "\"}"), tally.timed.load());
  }
}

void add_process(Exposition& out) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const auto in_seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_usec) / 1e6);
  };
  const auto count_in = [](const char* folder) {
    return std::distance(std::filesystem::directory_iterator(folder), {});
  };
  const int64_t resident_pages = std::stoll(split(read_file("/proc/self/statm", 4096), " ").at(1));
  out.single("process_cpu_seconds_total", "counter", "User and system CPU time.",
             in_seconds(usage.ru_utime) + in_seconds(usage.ru_stime));
  out.single("process_resident_memory_bytes", "gauge", "Resident memory.", resident_pages * getpagesize());
  out.single("process_open_fds", "gauge", "Open descriptors.", count_in("/proc/self/fd"));
  out.single("process_threads", "gauge", "Threads.", count_in("/proc/self/task"));
}

/// Why calls are refused, or "" if they are not.
std::string_view get_unavailability_reason(State& state) {
  state.database.detect_overwrite();
  state.detach_if_replaced();
  try {
    state.require_usable();
  } catch (const SecretKeyError&) {
    return "secret_key_invalid";
  } catch (const Error&) {
    return state.changes.is_detached() ? "state_replaced" : "store_damaged";
  }
  return state.database.is_damaged() ? "store_damaged" : "";
}

}  // namespace

void report_health(Exchange& exchange, State& state, const Loader& loader) {
  exchange.connection.step_aside();
  exchange.set_header("Cache-Control", "no-store");
  if (const std::string_view reason = get_unavailability_reason(state); !reason.empty())
    return exchange.respond(503, json_object({{"status", "unavailable"}, {"reason", reason}}).str());
  const bool whole = std::ranges::all_of(loader.slots(), [](const PluginSlot& slot) { return slot.failure.empty(); });
  if (whole && has_clock_jumped(state))
    return exchange.respond(200, json_object({{"status", "degraded"}, {"reason", "clock"}}).str());
  exchange.respond(200, json_object({{"status", whole ? "ok" : "degraded"}}).str());
}

void report_metrics(Exchange& exchange, Host& host, const Loader& loader) {
  exchange.connection.step_aside();
  const auto setup = host.setup();
  Exposition out;
  out.family("toolhost_build_info", "gauge", "The version that is running.");
  out.sample(cat("{version=\"", kVersion, "\"}"), 1);
  out.single("toolhost_paused", "gauge", "1 while the master switch refuses calls.",
             setup->config->policy.paused ? 1 : 0);
  out.single("toolhost_approvals_waiting", "gauge", "Calls that wait for a person, from every process.",
             std::ranges::count(host.state.approvals.list(), ApprovalState::waiting, &Approval::state));
  out.family("toolhost_plugin_up", "gauge", "0 for a plugin that failed to load.");
  for (const PluginSlot& slot : loader.slots())
    out.sample(cat("{plugin=\"", slot.table.name, "\"}"), slot.failure.empty() ? 1 : 0);
  add_calls(out, setup->registry);
  add_process(out);
  exchange.respond(200, "text/plain; version=0.0.4; charset=utf-8", std::move(out.text));
}

}  // namespace toolhost::http
