// What the plugin and a supervisor say to each other.
//
// A supervisor starts out attached: it runs one command after another for the toolhost that started
// it, holds their output in memory, and ends a command whose socket closes, unless it has a FallbackJob.
// `record` and `release` turn the command into a job, which any toolhost can reach through the socket in its folder.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <toolhost/fields.hpp>
#include <toolhost/posix.hpp>
#include <vector>

namespace toolhost::processes {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

/// Between TERM and KILL, unless a call asks for another time.
inline constexpr milliseconds kGrace{2000};
/// How long KILL may take before we say that something is left: a process of root's, or one stuck in the kernel.
inline constexpr milliseconds kKillPatience{2000};

/// The descriptor on which a supervisor finds its toolhost.
inline constexpr int kHostSocket = 3;

enum class Kind : uint8_t {
  // To an attached supervisor.
  launch,      // Launch, input, FallbackJob or "". Answered by `failed`, or in the end by `report`.
  record,      // Recording, a new FallbackJob or "": all output of the last launch goes to log files.
  release,     // Release: the command goes on without this socket. Answered by `done`.
  report_now,  // Brings the `report` forward.
  // To any supervisor. On a job's socket, each is answered by `done` or `failed`.
  stop,          // Grace in milliseconds.
  input,         // Input, bytes.
  watch_state,   // From then on, a byte arrives whenever the job's state changes.
  watch_output,  // The same, and whenever it prints.
  // From a supervisor.
  done,
  failed,    // The reason.
  overflow,  // No more output is read until a `record` comes.
  report,    // State, then for each stream its size, head and tail.
};

struct Message {
  Kind kind;
  std::vector<std::string> parts;

  template <class T>
  T first() const {
    return from_json<T>(JsonDocument(parts.at(0)).root());
  }
};

/// False if the other side has gone.
bool send_message(int socket, Kind kind, std::initializer_list<std::string_view> parts = {});
/// Waits for a whole message. Empty if the other side has gone.
std::optional<Message> receive_message(int socket);

/// The socket in a job's folder. Both give an empty Fd on failure.
Fd listen_in(const std::string& folder);
Fd connect_in(const std::string& folder);

enum class Restart : uint8_t { never, on_failure, always };
constexpr auto enum_names(Restart /*tag*/) { return std::array{"never", "on_failure", "always"}; }

struct Launch {
  std::vector<std::string> argv{};
  std::string directory{};
  std::map<std::string, std::string> env{};  // On top of the supervisor's own.
  std::string path{};                        // PATH, unless env has one.
  std::string user{};
  std::string sudo_password{};
  bool open_input = false;  // Input stays open for later messages.
  bool pty = false;
  std::optional<int64_t> timeout_ms{};
  Restart restart = Restart::never;
  int max_restarts = 0;                // In a row, without a healthy run between them.
  size_t capture_bytes = 0;            // How much of each stream's start, and of its end, the report holds.
  std::vector<std::string> secrets{};  // Kept out of the report and the logs.

  const std::string& search_path() const { return env.contains("PATH") ? env.at("PATH") : path; }
  static Fields<Launch> fields();
};

struct Recording {
  std::string folder;  // Empty if there is nowhere to keep the output.
  uint64_t job_bytes = 0;
  uint64_t total_bytes = 0;
  int restarts = 0;  // Under the job's earlier supervisors.
  static Fields<Recording> fields();
};

/// Lets a command that is running when its toolhost ends run to completion. Unless it has been released by then, the
/// supervisor writes `files`, which register it as a job.
struct FallbackJob {
  struct File {
    std::string path;
    std::string content;
    static Fields<File> fields();
  };

  Recording recording;      // Unless the command has one by then.
  std::vector<File> files;  // Written in order.
  static Fields<FallbackJob> fields();
};

struct Release {
  bool keep = false;  // Whether the job outlives the toolhost process.
  static Fields<Release> fields();
};

/// What comes with a job's input: a new size before it, an interrupt or the end after it.
struct Input {
  std::optional<uint16_t> rows{};
  std::optional<uint16_t> columns{};
  bool interrupt = false;
  bool close = false;
  static Fields<Input> fields();
};

}  // namespace toolhost::processes
