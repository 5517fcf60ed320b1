// The machine that a call is about, and the one way in which programs run there.
#pragma once

#include <mutex>
#include <toolhost/secrets.hpp>
#include <toolhost/services/exec.hpp>
#include <toolhost/services/machines.hpp>
#include <toolhost/store.hpp>

#include "system/text.hpp"

namespace toolhost::host {

struct Settings {
  int history_seconds = 60;
  Words history_machines;
  static Fields<Settings> fields();
};

/// What rates are worked out from.
struct Counters {
  double uptime = 0, busy = 0, waiting = 0, ticks = 0;
  std::map<std::string, std::pair<int64_t, int64_t>> traffic;  // Received and sent, by interface.
};

/// What this process remembers of a machine.
struct Memory {
  std::mutex editing;  // Held from reading a file to writing it back.
  std::mutex sampling;
  std::optional<Counters> older, newer;
};

class Context {
 public:
  explicit Context(Plugin& plugin);
  Memory& memory_of(const std::string& machine_id);

  const Settings settings;
  const Paths paths;
  const Use<Exec> exec;
  const Use<Machines> machines;
  const Store store;
  const Secrets secrets;  // The host masks results, but would not know a secret that has been cut.

 private:
  std::mutex mutex_;
  std::map<std::string, Memory> memories_;
};

enum class Pace : uint8_t {
  quick,     // It is stopped when the call's time is up.
  slow,      // It goes on as a job then.
  kept,      // As slow, and nothing but `kill` cuts it off.
  detached,  // It is a job from the start.
};

struct Command {
  Words argv;
  std::string as{};  // The account that it needs, if not the usual one.
  std::string input{};
  std::map<std::string, std::string> env{};
  std::vector<int> fine{};  // Exit codes beside 0 that are no failure.
  Pace pace = Pace::quick;
  std::string label{};  // Stands for a script in previews, jobs and errors.
  /// Shell code that runs instead of argv, which then only names the programs. It starts each as `(start PROGRAM...)`,
  /// so a lock can span several programs while sudo still gets one at a time.
  std::string sequence{};

  std::string shown() const;
  /// For a command from script(): runs `text` first, and puts `arguments` before the others.
  void prepend_script(std::string_view text, const Words& arguments);
};

/// The Debian package that has this program.
std::string package_of(const std::string& program);

Command as_root(Words argv, std::string input = {});
/// A fixed script for sh. What varies goes in `arguments`, so it stays text.
Command script(std::string label, std::string text, const Words& arguments = {});
/// The same, for what may outlast the call.
Command slow_script(std::string label, std::string text, const Words& arguments = {});

class Target {
 public:
  /// An empty `machine` is this one. Without a `call`, the plugin acts on its own behalf.
  Target(Context& shared, const std::string& machine, const Call* call);

  bool is_local() const { return machine_.id.empty(); }
  const Machine& machine() const { return machine_; }
  /// For Preview::target.
  std::string address() const;
  const Call& call() const { return *call_; }
  Memory& memory() const { return context.memory_of(machine_.id); }
  /// How long work may take, if there is a limit.
  std::optional<double> seconds_left() const;

  /// Throws Error only if the program or the privilege is missing.
  Exec::Reply attempt(const Command& command) const;
  /// Also throws if it fails. A reply without an exit code is a job's.
  Exec::Reply run(const Command& command) const;
  /// All of its output.
  std::string output(const Command& command) const;
  JsonDocument json(const Command& command) const;

  /// The error, with the next step if its cause is a known one.
  Error advised(const Error& error) const;

  Context& context;

 private:
  std::string advice_on_rights(bool for_files) const;
  Exec::Reply send(const Exec::Request& request) const;
  std::string place() const { return is_local() ? "this machine" : machine_.name; }

  const Call* call_;
  Machine machine_;
};

}  // namespace toolhost::host
