#include "core/store/format.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <array>
#include <toolhost/posix.hpp>
#include <toolhost/text.hpp>

namespace toolhost {
namespace {

/// Step N leads to format version N + 1. Add steps; never edit one that has been released.
/// Times are milliseconds since 1970. Roles and effects are stored by name.
constexpr std::array kSteps{R"(
CREATE TABLE documents (
  plugin TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, version INTEGER NOT NULL,
  PRIMARY KEY (plugin, key));
CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE secrets (name TEXT PRIMARY KEY, sealed TEXT NOT NULL, changed INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE tokens (
  name TEXT PRIMARY KEY COLLATE NOCASE, hash TEXT NOT NULL, access TEXT NOT NULL, created INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE approvals (
  id TEXT PRIMARY KEY, state TEXT NOT NULL, caller TEXT NOT NULL, tool TEXT NOT NULL, target TEXT NOT NULL,
  digest TEXT NOT NULL, effect TEXT NOT NULL, role TEXT NOT NULL, needs_person INTEGER NOT NULL,
  created INTEGER NOT NULL, expires INTEGER, command TEXT NOT NULL, details TEXT NOT NULL);
CREATE TABLE audit (
  id INTEGER PRIMARY KEY, time INTEGER NOT NULL, caller TEXT NOT NULL, tool TEXT NOT NULL, target TEXT NOT NULL,
  outcome TEXT NOT NULL, exit_code INTEGER, duration_ms INTEGER, approval TEXT NOT NULL, note TEXT NOT NULL,
  command TEXT NOT NULL, arguments TEXT NOT NULL);
)",
                            R"(
ALTER TABLE audit ADD COLUMN approver TEXT NOT NULL DEFAULT '';
ALTER TABLE audit ADD COLUMN approval_scope TEXT NOT NULL DEFAULT '';
ALTER TABLE audit ADD COLUMN pending TEXT;
CREATE TABLE audit_parts (
  row INTEGER NOT NULL, name TEXT NOT NULL, outcome TEXT NOT NULL, exit_code INTEGER, duration_ms INTEGER,
  note TEXT NOT NULL, target TEXT NOT NULL, refresh_service TEXT NOT NULL, PRIMARY KEY (row, name)) WITHOUT ROWID;
ALTER TABLE approvals ADD COLUMN approver TEXT NOT NULL DEFAULT '';
ALTER TABLE approvals ADD COLUMN scope TEXT NOT NULL DEFAULT '';
ALTER TABLE approvals ADD COLUMN ask_rules TEXT NOT NULL DEFAULT '';
ALTER TABLE approvals ADD COLUMN boot_time INTEGER NOT NULL DEFAULT 0;

-- Format 1 has a row for each step of an approval, and the answer's note is "SCOPE, by APPROVER".
CREATE TABLE answers (approval TEXT PRIMARY KEY, outcome TEXT, scope TEXT, approver TEXT);
INSERT OR IGNORE INTO answers
  SELECT approval, outcome, iif(outcome = 'approved', substr(note, 1, instr(note, ', by ') - 1), ''),
         iif(instr(note, ', by '), substr(note, instr(note, ', by ') + 5), '')
  FROM audit WHERE approval != '' AND outcome IN ('approved', 'rejected', 'cancelled') ORDER BY id;
UPDATE approvals SET approver = answers.approver, scope = answers.scope FROM answers WHERE answers.approval = id;
UPDATE audit SET approver = answers.approver, approval_scope = answers.scope,
                 outcome = iif(audit.outcome = 'waiting', answers.outcome, audit.outcome)
  FROM answers WHERE answers.approval = audit.approval;
DROP TABLE answers;
UPDATE audit SET pending = 'approval:' || approval WHERE outcome = 'waiting';
UPDATE audit SET outcome = 'interrupted' WHERE outcome = 'started';

CREATE INDEX audit_time ON audit (time);
CREATE INDEX audit_pending ON audit (pending) WHERE pending IS NOT NULL;
)"};

constexpr auto kFormatVersion = static_cast<int64_t>(kSteps.size());

int64_t checked_version(Sql& sql, const std::string& folder) {
  const int64_t version = sql.number("PRAGMA user_version");
  if (version >= 0 && version <= kFormatVersion) return version;
  throw Error(cat("The store in ", folder, " has format version ", version, ", which is newer than this toolhost's (",
                  kFormatVersion, "). Upgrade toolhost, or set another state_dir."));
}

}  // namespace

void upgrade_store(Database& database, const std::string& folder) {
  if (database.read([&](Sql& sql) { return checked_version(sql, folder); }) == kFormatVersion) return;

  // SQLite does not wait its turn to change the journal mode, so processes that start together queue here.
  const Fd turn(open(folder.c_str(), O_RDONLY | O_CLOEXEC));
  flock(turn.get(), LOCK_EX);
  database.read([](Sql& sql) { sql.script("PRAGMA journal_mode = WAL"); });
  database.write(Survives::crash, [&](Sql& sql) {
    for (int64_t version = checked_version(sql, folder); version < kFormatVersion; ++version) {
      sql.script(cat(kSteps.at(static_cast<size_t>(version)), "PRAGMA user_version = ", version + 1));
    }
  });
}

}  // namespace toolhost
