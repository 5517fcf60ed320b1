// run_command's result for a group of machines.
#pragma once

#include <algorithm>

#include "commands/execute.hpp"

namespace toolhost::processes {

/// The machines on which a command came out the same.
struct Folded {
  std::vector<std::string> machines{};
  std::optional<int> exit_code{};
  std::optional<std::string> out{}, err{}, signal{};
  std::optional<bool> timed_out{};
  std::optional<std::string> process_id{}, error{};

  bool operator==(const Folded&) const = default;

  static Fields<Folded> fields() {
    return {arg(&Folded::machines, "machines", "The machines that had this result"),
            arg(&Folded::exit_code, "exit_code", "Absent after an error, and while the command still runs"),
            arg(&Folded::out, "stdout", "Standard output"),
            arg(&Folded::err, "stderr", "Standard error"),
            arg(&Folded::signal, "signal", "The signal that ended it"),
            arg(&Folded::timed_out, "timed_out", "True if its time-out ended it"),
            arg(&Folded::process_id, "process_id", "The job that goes on running, or that holds the full output"),
            arg(&Folded::error, "error", "Why it did not start, or why its outcome is unknown")};
  }
};

struct CommandResult : Exec::Reply {
  std::optional<std::vector<Folded>> results{};
  std::optional<std::vector<std::string>> not_started{};

  static Fields<CommandResult> fields() {
    Fields<CommandResult> all{
        arg(&CommandResult::results, "results", "For a group: each machine's result, with equal ones folded together"),
        arg(&CommandResult::not_started, "not_started", "For a group: the machines on which nothing was run")};
    const std::vector<Field> inherited = Exec::Reply::fields().list;
    all.list.insert(all.list.begin(), inherited.begin(), inherited.end());
    return all;
  }
};

/// Those that failed come first.
inline std::vector<Folded> fold(const std::vector<ExecEach::Outcome>& outcomes) {
  std::vector<Folded> results;
  std::map<std::string, size_t> places;
  for (const auto& [machine, reply, error] : outcomes) {
    if (!reply && !error) continue;
    Folded result{.error = error};
    if (reply) result = {{}, reply->exit_code, reply->out, reply->err, reply->signal, reply->timed_out};
    // Output that was cut may differ in what is left out, so each keeps its own job.
    if (reply) result.process_id = reply->process_id;
    const auto [place, is_new] = places.emplace(to_json(result).str(), results.size());
    if (is_new) results.push_back(std::move(result));
    results[place->second].machines.push_back(machine);
  }
  std::ranges::stable_partition(results,
                                [](const Folded& result) { return result.exit_code != 0 || result.timed_out; });
  return results;
}

/// Shortens the longest texts, and in the end drops results, until they fit in `room`.
inline void shrink(std::vector<Folded>& results, size_t room) {
  constexpr size_t kShortest = 40;
  const std::vector<Folded> whole = results;
  for (size_t each = room; to_json(results).str().size() > room; each = each * 3 / 4) {
    if (each < kShortest) results.resize(results.size() * 3 / 4);
    for (size_t i = 0; i < results.size(); ++i) {
      for (const auto text : {&Folded::out, &Folded::err, &Folded::error}) {
        if (whole[i].*text) results[i].*text = abridge(*(whole[i].*text), std::max(each, kShortest));
      }
    }
  }
}

/// Makes a job that has ended, with the results as its output. Returns its id.
inline std::optional<std::string> keep_whole(Context& context, const std::vector<Folded>& results, const Call& call) {
  std::string text;
  for (const Folded& result : results) {
    text += cat("== ", join(result.machines, ", "), result.exit_code ? cat(": exit code ", *result.exit_code) : "",
                result.process_id ? cat(", process_id ", *result.process_id) : "", '\n');
    for (const auto& part : {result.error, result.out, result.err}) {
      if (part && !part->empty()) text += cat(*part, part->ends_with('\n') ? "" : "\n");
    }
  }
  return execute(context, {.argv = {"cat"}, .input = text, .output_limit = 256, .label = "group output"}, call)
      .process_id;
}

inline CommandResult summarise(Context& context, const std::vector<ExecEach::Outcome>& outcomes, const Call& call) {
  constexpr size_t kMostNamed = 200;
  constexpr int kNoExitCode = 255;
  CommandResult summary;
  std::vector<Folded> results = fold(outcomes);
  std::vector<std::string> not_started;
  size_t succeeded = 0;
  size_t running = 0;
  for (const ExecEach::Outcome& outcome : outcomes) {
    if (!outcome.reply && !outcome.error) not_started.push_back(outcome.machine);
    if (outcome.succeeded()) ++succeeded;
    if (outcome.reply && !outcome.reply->exit_code) ++running;
    if (outcome.reply && outcome.reply->truncated) summary.truncated = true;
  }
  if (running == 0) summary.exit_code = succeeded == outcomes.size() ? 0 : kNoExitCode;
  if (running == 0 && !results.empty() && results[0].exit_code.value_or(0) != 0)
    summary.exit_code = results[0].exit_code;

  std::string note = cat("It succeeded on ", succeeded, " of ", outcomes.size(), " machines.");
  if (running > 0) note += cat(" It still runs on ", running, ": follow each with read.");
  if (!not_started.empty()) {
    note += cat(" It was not started on ", not_started.size(), ", as a batch failed or the call's time ran out.",
                " To go on, give their names as machine, separated by commas.");
    not_started.resize(std::min(not_started.size(), kMostNamed));
    summary.not_started = not_started;
  }
  const size_t room = Exec::kDefaultOutputLimit - std::min(to_json(not_started).str().size(), size_t{20000});
  if (to_json(results).str().size() > room + 1000) {
    summary.process_id = keep_whole(context, results, call);
    summary.truncated = true;
    shrink(results, room);
    note += " For the output that was left out, use read with this process_id.";
  }
  summary.results = std::move(results);
  summary.note = std::move(note);
  return summary;
}

}  // namespace toolhost::processes
