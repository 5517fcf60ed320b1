// Runs a command, here or on another machine. The tool that uses it answers for the policy.
//
//   const Use<Exec> exec(plugin);
//   const Exec::Reply reply = exec({.argv = {"df", "-P"}, .timeout_seconds = 10}, call);
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <toolhost/service.hpp>
#include <vector>

namespace toolhost {

struct Exec {
  static constexpr const char* kName = "exec";
  static constexpr const char* kProvider = "processes";

  /// Leaves room for the other fields in a tool result of 30,000 characters.
  static constexpr size_t kDefaultOutputLimit = 26000;
  static constexpr size_t kMaxOutputLimit = size_t{8} << 20U;

  /// When the service stops waiting and replies with the id of a job that goes on.
  enum class Background : uint8_t { never, when_slow, at_once };
  friend constexpr auto enum_names(Background /*tag*/) { return std::array{"never", "when_slow", "at_once"}; }

  struct Request {
    std::string command{};            // For the shell. Give this or argv.
    std::vector<std::string> argv{};  // A program and its arguments, which no shell reads.
    std::string directory{};
    std::map<std::string, std::string> env{};  // Added to the usual environment.
    std::string input{};
    std::string user{};           // Runs it through sudo.
    std::string sudo_password{};  // Reaches sudo alone, and only if sudo asks.
    std::string machine{};
    std::optional<double> timeout_seconds{};  // Ends the whole process tree, in a job too.

    /// Bytes of both streams together, as JSON spells them. The middle of what is longer is left out.
    size_t output_limit = kDefaultOutputLimit;
    std::optional<size_t> stderr_limit{};  // Gives stderr its own limit, and stdout all of output_limit.
    bool raw = false;                      // For parsers: terminal codes, NULs and secrets stay in the output.

    Background background = Background::never;  // when_slow: shortly before the call's time is up.
    bool keep = false;                          // Neither cancellation nor the end of toolhost stops it.
    std::string label{};                        // Stands for the command in a job's id and record.

    std::vector<std::string> secrets{};  // Values that are not stored, yet must reach neither the reply nor a log.
    std::optional<int64_t> audit_row{};  // If the command outlasts the reply, its end is audited as part of this row.

    static Fields<Request> fields() {
      return {arg(&Request::command, "command", "").optional(),
              arg(&Request::argv, "argv", "").optional(),
              arg(&Request::directory, "directory", "").optional(),
              arg(&Request::env, "env", "").optional(),
              arg(&Request::input, "input", "").optional(),
              arg(&Request::user, "user", "").optional(),
              arg(&Request::sudo_password, "sudo_password", "").secret().optional(),
              arg(&Request::machine, "machine", "").optional(),
              arg(&Request::timeout_seconds, "timeout_seconds", "").range(0.001, 1e8),
              arg(&Request::output_limit, "output_limit", "").range(256, kMaxOutputLimit).optional(),
              arg(&Request::stderr_limit, "stderr_limit", "").range(256, kMaxOutputLimit),
              arg(&Request::raw, "raw", "").optional(),
              arg(&Request::background, "background", "").optional(),
              arg(&Request::keep, "keep", "").optional(),
              arg(&Request::label, "label", "").optional(),
              arg(&Request::secrets, "secrets", "").secret().optional(),
              arg(&Request::audit_row, "audit_row", "")};
    }
  };

  /// A command that fails is a Reply. One that cannot start, is cancelled, or whose outcome is unknown throws Error.
  struct Reply {
    std::optional<int> exit_code{};
    std::string out{};
    std::string err{};
    int64_t duration_ms = 0;
    bool truncated = false;
    std::optional<std::string> signal{};
    std::optional<bool> timed_out{};
    std::optional<std::string> process_id{};
    std::optional<std::string> cursor{};
    std::optional<std::string> note{};

    bool succeeded() const { return exit_code == 0 && !timed_out.value_or(false); }

    static Fields<Reply> fields() {
      return {arg(&Reply::exit_code, "exit_code", "128 + N after signal N. Absent while the command still runs"),
              arg(&Reply::out, "stdout", "Standard output"),
              arg(&Reply::err, "stderr", "Standard error"),
              arg(&Reply::duration_ms, "duration_ms", "How long it ran, in milliseconds"),
              arg(&Reply::truncated, "truncated", "Whether the middle of the output was left out"),
              arg(&Reply::signal, "signal", "The signal that ended it, such as SIGKILL"),
              arg(&Reply::timed_out, "timed_out", "True if its time-out ended it"),
              arg(&Reply::process_id, "process_id", "The job that goes on running, or that holds the full output"),
              arg(&Reply::cursor, "cursor", "Give this to read for what the job prints next"),
              arg(&Reply::note, "note", "What to know or do next")};
    }
  };
};

/// Runs commands on several machines, side by side. Throws Error only for a faulty or cancelled request.
struct ExecEach {
  static constexpr const char* kName = "exec_each";
  static constexpr const char* kProvider = "processes";

  static constexpr size_t kMostAtOnce = 64;

  struct Request {
    Exec::Request command{};                // With when_slow, none starts once the call's time is up.
    std::vector<std::string> machines{};    // Names or ids, and no groups. "" is this machine.
    std::optional<size_t> batch_size{};     // This many at a time, until a batch does not wholly succeed.
    std::vector<Exec::Request> commands{};  // Where they differ: these follow, each on the machine that it names.

    static Fields<Request> fields() {
      return {arg(&Request::command, "command", "").optional(), arg(&Request::machines, "machines", "").optional(),
              arg(&Request::batch_size, "batch_size", "").range(1, 1e6),
              arg(&Request::commands, "commands", "").optional()};
    }
  };

  /// With neither a reply nor an error, it was not started.
  struct Outcome {
    std::string machine{};
    std::optional<Exec::Reply> reply{};
    std::optional<std::string> error{};

    bool succeeded() const { return reply && reply->succeeded(); }

    static Fields<Outcome> fields() {
      return {arg(&Outcome::machine, "machine", ""), arg(&Outcome::reply, "reply", ""),
              arg(&Outcome::error, "error", "")};
    }
  };

  struct Reply {
    std::vector<Outcome> outcomes{};  // In the order of the request.
    static Fields<Reply> fields() { return {arg(&Reply::outcomes, "outcomes", "")}; }
  };
};

}  // namespace toolhost
