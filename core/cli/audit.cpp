#include <algorithm>
#include <map>

#include "core/base/log.hpp"
#include "core/cli/commands.hpp"
#include "core/loader/requests.hpp"

namespace toolhost::cli {
namespace {

const Row& headings() {
  static const Row row{"TIME", "CALLER", "TOOL", "OUTCOME", "EXIT", "TOOK", "APPROVER", "WHAT"};
  return row;
}

Row as_row(const AuditRow& row) {
  const std::string what =
      cat(row.target.empty() ? "" : row.target + ": ", abridge(row.command.empty() ? row.arguments : row.command, 120),
          row.note.empty() ? "" : cat("  (", abridge(row.note, 80), ")"));
  return {local_time(row.time),
          row.caller,
          row.tool,
          cat(name_of(row.outcome)),
          row.exit_code ? cat(*row.exit_code) : "",
          row.duration_ms ? cat(*row.duration_ms, " ms") : "",
          row.approver,
          what};
}

void refresh_outcomes(App& app) {
  constexpr int64_t kRecentRowCount = 100;
  Audit& audit = app.state().audit;
  try {
    audit.finish_interrupted_calls();
    // Only a plugin knows of a job that runs, or that has survived the interruption of its call.
    if (!audit.list_refresh_services().empty() ||
        std::ranges::contains(audit.latest(kRecentRowCount), Outcome::interrupted, &AuditRow::outcome)) {
      app.loader();
    }
  } catch (const Error& error) {
    log(LogLevel::warning, error.what());  // Neither a plugin's settings nor a full disk may make the log unreadable.
  }
  refresh_audit_log(app.host());
}

/// The last `limit` rows that match the filter `outcome`, oldest first.
std::vector<AuditRow> find_by_outcome(Audit& audit, const std::string& outcome, int64_t limit) {
  Owner::AuditQuery query{.outcome = lower_case(trim(outcome))};
  if (!enum_named<Outcome>(query.outcome)) {
    const auto names = enum_names(Outcome{});
    throw Misuse(cat("--outcome takes ", join({names.begin(), names.end()}, ", "), "; not \"", outcome, "\"."));
  }
  std::vector<AuditRow> rows;
  while (std::ssize(rows) < limit) {
    query.limit = limit - std::ssize(rows);
    AuditPage page = audit.search(query);
    std::ranges::move(page.rows, std::back_inserter(rows));
    if (!page.before) break;
    query.before = page.before;
  }
  std::ranges::reverse(rows);
  return rows;
}

/// Shows a row when it is added, and again each time its outcome changes.
class Follower {
 public:
  Follower(App& app, bool json) : app_(app), json_(json) {}

  [[noreturn]] void run(int64_t limit) {
    Audit& audit = app_.state().audit;
    const std::vector<AuditRow> newest = audit.latest(1);
    next_ = newest.empty() ? 0 : newest.back().id + 1;
    show(audit.latest(limit), {headings()});
    while (true) {
      const uint32_t seen = app_.state().changes.count(Topic::audit);
      for (const auto& [id, shown_outcome] : std::map(pending_outcomes_)) {
        const std::vector<AuditRow> rows = audit.from(id, 1);
        const bool exists = !rows.empty() && rows[0].id == id;
        if (!exists || !rows[0].is_pending) pending_outcomes_.erase(id);
        if (exists && rows[0].outcome != shown_outcome) show(rows);
      }
      const std::vector<AuditRow> rows = audit.from(next_, 1000);
      show(rows);
      if (!rows.empty()) continue;
      // Nothing announces an expiry, a crash or the end of a job.
      app_.state().changes.wait(Topic::audit, seen, pending_outcomes_.empty() ? seconds(3600) : seconds(1));
      if (app_.state().changes.count(Topic::audit) == seen) refresh_outcomes(app_);
    }
  }

 private:
  void show(const std::vector<AuditRow>& rows, std::vector<Row> table = {}) {
    std::string lines;
    for (const AuditRow& row : rows) {
      next_ = std::max(next_, row.id + 1);
      if (row.is_pending) pending_outcomes_[row.id] = row.outcome;
      lines += row.json().str() + '\n';
      table.push_back(as_row(row));
    }
    app_.print(json_ ? lines : format_table(table, widths_));
  }

  App& app_;
  const bool json_;
  int64_t next_ = 0;
  std::map<int64_t, Outcome> pending_outcomes_;
  std::vector<size_t> widths_{19, 20, 16, 11, 4, 8, 8};
};

}  // namespace

int show_audit(App& app, const Options& options) {
  refresh_outcomes(app);
  if (options.follow) Follower(app, options.json).run(options.limit);
  std::vector<Row> rows{headings()};
  JsonText list = json_array();
  Audit& audit = app.state().audit;
  const bool is_filtered = !options.outcome.empty();
  for (const AuditRow& row :
       is_filtered ? find_by_outcome(audit, options.outcome, options.limit) : audit.latest(options.limit)) {
    if (options.json) {
      list.push(row.json());
    } else {
      rows.push_back(as_row(row));
    }
  }
  app.print_list(list, rows, options.json, is_filtered ? "No row has that outcome." : "The audit log is empty.");
  return kSuccess;
}

}  // namespace toolhost::cli
