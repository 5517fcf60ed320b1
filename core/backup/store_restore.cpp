#include "core/backup/store_restore.hpp"

#include <toolhost/strings.hpp>

namespace toolhost::backup {
namespace {

constexpr const char* kSaveCurrentRows = R"(
CREATE TEMP TABLE current_tokens AS SELECT * FROM main.tokens;
CREATE TEMP TABLE current_counters AS SELECT * FROM main.counters;
CREATE TEMP TABLE revoked_approvals AS SELECT approval AS id FROM main.audit WHERE outcome = 'revoked'
  UNION SELECT replace(name, 'revoked:approval:', '') FROM main.counters WHERE name GLOB 'revoked:approval:*';
CREATE TEMP TABLE revoked_tokens AS SELECT token.name FROM backup.tokens AS token
  WHERE (SELECT total(value) FROM main.counters WHERE name = 'revoked:' || lower(token.name)) >
        (SELECT total(value) FROM backup.counters WHERE name = 'revoked:' || lower(token.name));
)";

constexpr const char* kReapplyRevocations = R"(
DELETE FROM main.tokens WHERE name IN (SELECT name FROM revoked_tokens);
REPLACE INTO main.tokens SELECT * FROM current_tokens WHERE lower(name) IN (SELECT lower(name) FROM backup.tokens);
DELETE FROM main.approvals WHERE id IN (SELECT id FROM revoked_approvals)
  OR EXISTS (SELECT 1 FROM revoked_tokens WHERE caller || '#' GLOB 'token:' || name || '#*');
INSERT INTO main.counters SELECT * FROM current_counters WHERE name GLOB 'revoked:*'
  ON CONFLICT DO UPDATE SET value = max(value, excluded.value);
)";

/// Running processes cache documents by version, so no version may be used twice.
constexpr const char* kAdvanceDocumentVersions = R"(
UPDATE main.documents
  SET version = version + coalesce((SELECT value FROM current_counters WHERE name = 'document_version'), 0);
REPLACE INTO main.counters SELECT 'document_version', max(version) FROM main.documents;
)";

/// Adds the backup's rows that the current log lacks. Current rows keep their ids, which running calls and jobs hold,
/// so the added ones are renumbered if an id is taken.
constexpr const char* kMergeAuditLog = R"(
CREATE TEMP TABLE added_rows AS SELECT * FROM backup.audit AS saved WHERE NOT EXISTS
  (SELECT 1 FROM main.audit WHERE time = saved.time AND caller = saved.caller AND tool = saved.tool);
CREATE TEMP TABLE added_parts AS SELECT * FROM backup.audit_parts WHERE row IN (SELECT id FROM added_rows);
CREATE TEMP TABLE id_offset AS SELECT
  iif(EXISTS (SELECT 1 FROM added_rows JOIN main.audit USING (id)), (SELECT max(id) FROM main.audit), 0) AS value;
UPDATE added_rows SET id = id + (SELECT value FROM id_offset);
UPDATE added_parts SET row = row + (SELECT value FROM id_offset);
INSERT INTO main.audit SELECT * FROM added_rows;
INSERT INTO main.audit_parts SELECT * FROM added_parts;
)";

/// A backup holds no process or job, so nothing would ever finish these rows.
constexpr const char* kFinishPendingAuditRows = R"(
UPDATE audit_parts SET outcome = 'interrupted', refresh_service = '' WHERE outcome = 'started';
UPDATE audit SET pending = NULL, outcome = CASE outcome WHEN 'started' THEN 'interrupted' WHEN 'waiting' THEN 'expired'
  ELSE outcome END WHERE pending IS NOT NULL OR outcome IN ('started', 'waiting');
)";

std::vector<std::string> query_texts(Sql& sql, const char* query) {
  std::vector<std::string> texts;
  for (Rows rows = sql.query(query); rows.next();) texts.push_back(rows.text(0));
  return texts;
}

void copy_tables(Sql& sql) {
  constexpr const char* kListTables =
      "SELECT name FROM main.sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND name NOT GLOB "
      "'audit*'";
  for (const std::string& name : query_texts(sql, kListTables)) {
    const std::string table = cat('"', replace_all(name, "\"", "\"\""), '"');
    sql.script(cat("DELETE FROM main.", table, "; INSERT INTO main.", table, " SELECT * FROM backup.", table));
  }
}

void describe_token_changes(Sql& sql, std::vector<std::string>& notes) {
  const auto add_note = [&](std::string_view description, const char* query) {
    const std::vector<std::string> names = query_texts(sql, query);
    if (!names.empty()) notes.push_back(cat(description, ": ", join(names, ", "), '.'));
  };
  add_note("Tokens that were revoked after the backup stay revoked",
           "SELECT name FROM backup.tokens WHERE name NOT IN (SELECT name FROM main.tokens)");
  add_note("Tokens that differ from the backup's keep their current value and access",
           "SELECT name FROM (SELECT * FROM main.tokens EXCEPT SELECT * FROM backup.tokens)");
  add_note("Tokens that are not in the backup no longer work",
           "SELECT name FROM current_tokens WHERE name NOT IN (SELECT name FROM main.tokens)");
}

}  // namespace

void verify_store(Database& database, const std::string& key_path) {
  database.require_initialized();
  database.check_integrity();
  database.read([&](Sql& sql) { require_matching_key(sql, key_path); });
}

bool is_paused_in_store(Database& database) {
  return database.read([](Sql& sql) {
    return sql.number("SELECT value ->> '$.policy.paused' FROM documents WHERE plugin = '' AND key = 'settings'") != 0;
  });
}

void prepare_restored_store(Sql& sql, bool is_paused) {
  sql.run("DELETE FROM approvals WHERE state NOT IN ('always', 'timed')");
  sql.script(kFinishPendingAuditRows);
  // A running server keeps its stored settings until it reads another version of this document.
  sql.run("INSERT OR IGNORE INTO documents VALUES ('', 'settings', '{}', 1)");
  sql.run("INSERT OR IGNORE INTO counters VALUES ('document_version', 1)");
  if (!is_paused) return;
  sql.run(R"(UPDATE documents SET value = json_patch(value, '{"policy":{"paused":true}}')
             WHERE plugin = '' AND key = 'settings')");
}

void replace_store_content(State& state, const std::string& backup_path, const std::function<void()>& replace_files,
                           std::vector<std::string>& notes) {
  state.database.read([&](Sql& sql) { sql.run("ATTACH ? AS backup", backup_path); });
  state.database.write(Survives::power_cut, [&](Sql& sql) {
    replace_files();
    sql.script(kSaveCurrentRows);
    copy_tables(sql);
    sql.script(kMergeAuditLog);
    sql.script(kReapplyRevocations);
    sql.script(kAdvanceDocumentVersions);
    describe_token_changes(sql, notes);
  });
  state.changes.announce_all();
}

}  // namespace toolhost::backup
