// `toolhost doctor`. It knows the core's affairs only: plugins bring checks of their own.
#include <unistd.h>

#include <algorithm>
#include <future>
#include <toolhost/strings.hpp>

#include "core/calls/invoke.hpp"
#include "core/cli/commands.hpp"
#include "core/cli/terminal.hpp"
#include "core/config/location.hpp"
#include "core/setup/checks.hpp"
#include "core/setup/checks_tool_names.hpp"
#include "core/store/audit_retention.hpp"
#include "core/store/state_watcher.hpp"

namespace toolhost::setup {
namespace {

using Level = Finding::Level;

Findings run_check(const Offer& check, Origin& origin) {
  Findings findings;
  try {
    const hosting::Reply reply = run_offer(check, origin);
    if (reply.failed) throw Error(reply.text());
    const Schema shape(Codec<Findings>::schema().parse().root());
    findings = from_json<Findings>(shape.repair(JsonDocument(reply.json()).root(), Leniency::spelling).parse().root());
  } catch (const Error& error) {
    findings.failure(check.plugin, error.what(), "Report this to the plugin's author.");
  }
  return findings;
}

/// Side by side, since each may wait for a machine that is off.
void run_plugins_checks(Findings& findings, const Registry& registry) {
  const Caller owner = Caller::owner();
  Origin origin{&owner};
  const cli::CancelOnSignal interrupt(origin.cancellation);
  std::vector<std::future<Findings>> running;
  for (const Entry& check : registry.all(Kind::check))
    running.push_back(std::async(std::launch::async, run_check, std::cref(*check.offer), std::ref(origin)));
  for (auto& check : running) std::ranges::move(check.get().list, std::back_inserter(findings.list));
  if (origin.cancellation.cancelled()) throw Error("Stopped before the checks had ended.");
}

/// False if the store or its key cannot be used, and so no plugin can run.
bool check_state(Findings& findings, cli::App& app) {
  const std::string& folder = app.config()->state_dir;
  if (has_detached_process(folder)) {
    findings.problem(
        "instances",
        cat("A running toolhost refuses calls, because ", folder, " or one of its files was replaced or deleted."),
        "Restart the HTTP server, and each client that starts toolhost.");
  }
  try {
    app.state().database.check_integrity();
    app.state().require_usable();
    app.state().database.write(Survives::crash, [](Sql& /*sql*/) {});  // It opens on a read-only disk too.
  } catch (const Error& error) {
    findings.failure("state", error.what(), cat("Repair ", folder, ", or set state_dir to another folder."));
    return false;
  }
  findings.ok("state", folder);
  if (geteuid() == 0) {
    findings.warning("account", "toolhost runs as root, and so does every command.",
                     "Give it an account of its own: " + app.config()->command_line("service --system"));
  }
  return true;
}

void check_clock(Findings& findings, Database& database) {
  const std::optional<ClockProblem> problem = find_clock_problem(database);
  if (!problem) return;
  findings.failure("clock", problem->message,
                   "Check the clock with `timedatectl`. If it is right, this ends one day after the next audited call.",
                   problem->is_certain ? Level::problem : Level::warning);
}

/// Throws ConfigError.
void examine(Findings& findings, cli::App& app) {
  std::shared_ptr<const Config> config = app.config();
  const std::string& file = config->file->path();
  findings.ok("config", path_exists(file) ? file : cat("No ", file, ", so the defaults hold."));
  check_not_writable_by_others(findings, "config", file);
  const bool has_state = check_state(findings, app);
  if (has_state) {
    app.loader();
    config = app.host().setup()->config;  // With the stored settings.
  }
  check_roots(findings, *config);
  check_policy(findings, *config);
  check_http(findings, *config);
  if (!has_state) return;
  check_clock(findings, app.state().database);

  const auto setup = app.host().setup();
  check_plugins(findings, app.loader(), setup->registry);
  check_tool_names(findings, app.host(), app.loader());
  run_plugins_checks(findings, setup->registry);
  const auto masker = app.state().vault.masker();
  for (Finding& finding : findings.list) {
    for (std::string* text : {&finding.subject, &finding.message}) *text = masker->mask(*text);
    if (finding.fix) finding.fix = masker->mask(*finding.fix);
  }
}

void report_broken_config(Findings& findings, const ConfigError& error, const std::string& file) {
  std::erase_if(findings.list, [](const Finding& one) { return one.subject == "config" && one.level == Level::ok; });
  const std::string fix = path_exists(file) ? "Correct that, and run this again for the other checks."
                                            : "Correct the path, or write a config there with `toolhost init`.";
  for (const std::string& line : split(error.what(), "\n")) findings.problem("config", line, fix);
}

int64_t count(const Findings& findings, Level level) {
  return std::ranges::count(findings.list, level, &Finding::level);
}

std::string counted(int64_t number, std::string_view noun) { return cat(number, ' ', noun, number == 1 ? "" : "s"); }

std::string for_people(const Findings& findings) {
  std::vector<cli::Row> rows;
  for (const Finding& finding : findings.list) {
    rows.push_back({finding.level == Level::problem ? "PROBLEM" : std::string(name_of(finding.level)), finding.subject,
                    finding.message});
    if (finding.fix) rows.push_back({"", "", "Fix: " + *finding.fix});
  }
  const int64_t problems = count(findings, Level::problem);
  const int64_t warnings = count(findings, Level::warning);
  return cat(
      cli::format_table(rows), '\n',
      problems + warnings == 0 ? "All is well" : cat(counted(problems, "problem"), ", ", counted(warnings, "warning")),
      ".\n");
}

}  // namespace
}  // namespace toolhost::setup

namespace toolhost::cli {

int doctor(App& app, const Options& options) {
  Findings findings;
  int code = kSuccess;
  try {
    setup::examine(findings, app);
    if (setup::count(findings, Finding::Level::problem) > 0) code = kFailure;
  } catch (const ConfigError& error) {
    setup::report_broken_config(findings, error, locate_config(options.config).path);
    code = kMisuse;
  }
  options.json ? app.print_json(json_object({{"ok", code == kSuccess}}).add_all(to_json(findings)))
               : app.print(setup::for_people(findings));
  return code;
}

}  // namespace toolhost::cli
