#include "core/store/database.hpp"

#include <endian.h>
#include <sqlite3.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <toolhost/error.hpp>
#include <toolhost/strings.hpp>
#include <toolhost/text.hpp>

#include "core/base/files.hpp"

namespace toolhost {
namespace {

constexpr int kBusyMilliseconds = 10'000;
constexpr const char* kCheckTheDisk = "Check the free space and the permissions of the state folder.";

[[noreturn]] void throw_sqlite_error(sqlite3* connection) {
  if (connection == nullptr) throw Error("toolhost is shutting down.");
  const char* filename = sqlite3_db_filename(connection, "main");
  const std::string_view path = filename != nullptr ? filename : "";
  const int code = sqlite3_errcode(connection);
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
    throw DamagedStoreError(cat("The store ", path, " is damaged: ", sqlite3_errmsg(connection), '.'));
  throw Error(cat("Cannot use the store ", path, ": ", sqlite3_errmsg(connection), ". ", kCheckTheDisk));
}

/// SQLite's default for its automatic checkpoint.
constexpr int kCheckpointFrameCount = 1000;

// The application id in the database header holds a checkpoint sequence number, which only increases:
// - It is odd in the database file and even in the WAL while the WAL has newer commits. Any complete checkpoint, by
//   any program, makes it even in the file too. So a file with an odd number is incomplete without its WAL.
// - A file whose number decreases has been overwritten with an older copy.
struct FileHeader {
  bool is_in_wal_mode = false;
  uint32_t sequence_number = 0;

  bool depends_on_wal() const { return sequence_number % 2 == 1; }
};

/// Reads the database file itself, bypassing the WAL. It uses SQLite's descriptor, because closing another one would
/// release SQLite's POSIX locks. A truncated file reads as zeros.
FileHeader read_file_header(sqlite3* connection) {
  constexpr size_t kWriteVersionOffset = 18;
  constexpr size_t kApplicationIdOffset = 68;
  sqlite3_file* file = nullptr;
  sqlite3_file_control(connection, "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file));
  std::array<unsigned char, kApplicationIdOffset + sizeof(uint32_t)> bytes{};
  file->pMethods->xRead(file, bytes.data(), static_cast<int>(bytes.size()), 0);
  uint32_t big_endian_number = 0;
  std::memcpy(&big_endian_number, &bytes[kApplicationIdOffset], sizeof big_endian_number);
  return {bytes[kWriteVersionOffset] == 2, be32toh(big_endian_number)};
}

void roll_back(sqlite3* connection) {
  if (sqlite3_get_autocommit(connection) == 0) sqlite3_exec(connection, "ROLLBACK", nullptr, nullptr, nullptr);
}

std::string escaped_for_uri(const std::string& path) {
  return replace_all(replace_all(replace_all(path, "%", "%25"), "?", "%3F"), "#", "%23");
}

}  // namespace

DamagedStoreError::DamagedStoreError(std::string_view cause)
    : Error(cat(cause,
                " Restore a backup with `toolhost restore FILE`, or move the state directory aside to start with an "
                "empty store.")) {}

Rows::~Rows() {
  sqlite3_reset(statement_);
  sqlite3_clear_bindings(statement_);
}

bool Rows::next() {
  const int status = sqlite3_step(statement_);
  if (status != SQLITE_ROW && status != SQLITE_DONE) throw_sqlite_error(sqlite3_db_handle(statement_));
  return status == SQLITE_ROW;
}

std::string Rows::text(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return bytes != nullptr ? std::string(bytes, static_cast<size_t>(sqlite3_column_bytes(statement_, column))) : "";
}

int64_t Rows::integer(int column) const { return sqlite3_column_int64(statement_, column); }

std::optional<int64_t> Rows::integer_or_null(int column) const {
  return sqlite3_column_type(statement_, column) == SQLITE_NULL ? std::nullopt : std::optional(integer(column));
}

void Rows::bind(int index, std::string_view value) {
  sqlite3_bind_text64(statement_, index, value.empty() ? "" : value.data(), value.size(), SQLITE_STATIC, SQLITE_UTF8);
}

void Rows::bind(int index, int64_t value) { sqlite3_bind_int64(statement_, index, value); }

void Rows::bind(int index, std::optional<int64_t> value) {
  if (value) bind(index, *value);
}

sqlite3_stmt* Sql::prepared(const char* sql) {
  sqlite3_stmt*& statement = statements_[sql];
  if (statement == nullptr &&
      sqlite3_prepare_v3(connection_, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr) != SQLITE_OK) {
    throw_sqlite_error(connection_);
  }
  return statement;
}

void Sql::script(const std::string& sql) {
  if (sqlite3_exec(connection_, sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) throw_sqlite_error(connection_);
}

int64_t Sql::last_id() const { return sqlite3_last_insert_rowid(connection_); }

int64_t Sql::changed_rows() const { return sqlite3_changes64(connection_); }

Database::Database(std::string path, Precondition before_reading, Precondition before_writing)
    : path_(std::move(path)), before_reading_(std::move(before_reading)), before_writing_(std::move(before_writing)) {
  connect_somehow();
  detect_overwrite();
}

/// False if the disk is in the way. Other faults are left for the first statement to report.
bool Database::connect(bool for_writing) {
  sqlite3*& connection = sql_.connection_;
  // With readonly_shm, SQLite keeps the log's index in memory, and still sees what other processes commit.
  const std::string name = for_writing ? path_ : cat("file://", escaped_for_uri(path_), "?readonly_shm=1");
  const int mode = for_writing ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY | SQLITE_OPEN_URI;
  if (sqlite3_open_v2(name.c_str(), &connection, mode | SQLITE_OPEN_NOMUTEX, nullptr) != SQLITE_OK) {
    const std::string reason = cat("Cannot open the store ", path_, ": ", sqlite3_errmsg(connection), ".");
    disconnect();
    throw Error(reason);
  }
  require_wal();
  sqlite3_busy_timeout(connection, kBusyMilliseconds);
  // Replaces SQLite's automatic checkpoint, which would not maintain the sequence number.
  sqlite3_wal_hook(
      connection,
      [](void* database, sqlite3* /*connection*/, const char* /*schema*/, int frame_count) {
        static_cast<Database*>(database)->wal_frame_count_ = frame_count;
        return SQLITE_OK;
      },
      this);
  // Reading needs the log's two files, which a read-only disk could not create.
  int keep = 1;
  sqlite3_file_control(connection, "main", SQLITE_FCNTL_PERSIST_WAL, &keep);
  if (!for_writing) return true;
  const int status = sqlite3_exec(connection, "PRAGMA user_version", nullptr, nullptr, nullptr);
  return sqlite3_db_readonly(connection, "main") == 0 && status != SQLITE_IOERR && status != SQLITE_FULL;
}

/// Runs before the first statement, which would create an empty WAL.
void Database::require_wal() {
  // The two reads are not atomic, and another process can checkpoint and truncate the WAL between them.
  constexpr int kAttemptCount = 3;
  for (int attempt = 0; attempt < kAttemptCount; ++attempt) {
    std::error_code error;
    if (!read_file_header(sql_.connection_).depends_on_wal()) return;
    if (std::filesystem::file_size(path_ + "-wal", error) > 0 && !error) return;
  }
  disconnect();
  throw DamagedStoreError(cat("The store ", path_, " lacks its latest changes: its write-ahead log ", path_,
                              "-wal is missing or empty. Copy that file too, if you still have it."));
}

/// Increments the sequence number, unless it has that parity already.
void Database::set_sequence_parity(bool is_odd) try {
  sql_.run("BEGIN IMMEDIATE");
  const auto number = static_cast<uint32_t>(sql_.number("PRAGMA application_id"));
  if ((number % 2 == 1) != is_odd) sql_.script(cat("PRAGMA application_id = ", static_cast<int32_t>(number + 1)));
  sql_.run("COMMIT");
} catch (const Error&) {
  roll_back(sql_.connection_);
  throw;
}

void Database::checkpoint() {
  set_sequence_parity(true);
  // A failure only postpones the checkpoint to the next write, as it does for SQLite's automatic one.
  sqlite3_wal_checkpoint_v2(sql_.connection_, "main", SQLITE_CHECKPOINT_PASSIVE, nullptr, nullptr);
  set_sequence_parity(false);
}

void Database::record_sequence_number(uint32_t number) {
  if (static_cast<int32_t>(number - sequence_number_.value_or(number)) < 0) is_overwritten_ = true;
  sequence_number_ = number;
}

void Database::detect_overwrite() {
  // A thread that holds the mutex may wait seconds for a lock, and each write makes this check too.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (lock && sql_.connection_ != nullptr) record_sequence_number(read_file_header(sql_.connection_).sequence_number);
}

void Database::require_initialized() {
  if (read([](Sql& sql) { return sql.number("PRAGMA user_version"); }) != 0) return;
  throw DamagedStoreError(cat("The store ", path_, " is not initialized: it was truncated, or copied without its ",
                              "write-ahead log ", path_, "-wal."));
}

void Database::check_integrity() {
  read([this](Sql& sql) {
    Rows rows = sql.query("PRAGMA integrity_check(1)");
    const std::string result = rows.next() ? rows.text(0) : "";
    if (result == "ok") return;
    throw DamagedStoreError(cat("The store ", path_, " is damaged: ", result.substr(result.rfind('\n') + 1), '.'));
  });
}

void Database::write_snapshot(const std::string& destination_path) {
  write_private_file(destination_path, "");
  Database destination(destination_path);
  sqlite3* output = destination.sql_.connection_;
  read([&](Sql& sql) {
    sqlite3_backup* backup = sqlite3_backup_init(output, "main", sql.connection_, "main");
    if (backup == nullptr) throw_sqlite_error(output);
    const int status = sqlite3_backup_step(backup, -1);  // All pages, in one read transaction.
    sqlite3_backup_finish(backup);
    if (status != SQLITE_DONE)
      throw Error(cat("Cannot copy the store ", path_, " to ", destination_path, ": ", sqlite3_errstr(status), '.'));
  });
  destination.set_sequence_parity(false);
  if (sqlite3_wal_checkpoint_v2(output, "main", SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr) != SQLITE_OK)
    throw_sqlite_error(output);
}

void Database::connect_somehow() {
  obstacle_.clear();
  if (connect(true)) return;
  obstacle_ = cat("Cannot write the store ", path_, ": its disk is full or read-only. ", kCheckTheDisk);
  disconnect();
  connect(false);
}

void Database::disconnect() {
  for (const auto& [sql, statement] : sql_.statements_) sqlite3_finalize(statement);
  sqlite3_close(sql_.connection_);
  sql_ = {};
  durability_.reset();
}

void Database::close() {
  const std::lock_guard lock(mutex_);
  try {
    // A process that ended inside checkpoint() leaves an odd sequence number in the WAL too.
    if (sql_.connection_ != nullptr && sql_.number("PRAGMA application_id") % 2 != 0) set_sequence_parity(false);
    // Empties the log once it is folded in, so that the next process has nothing to replay.
    if (sql_.connection_ != nullptr) sql_.script("PRAGMA journal_size_limit = 0");
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the WAL keeps its content, which is always valid.
  }
  disconnect();
  obstacle_.clear();
}

Database::Transaction::Transaction(Database& database, Survives durability) : sql(database.sql_) {
  if (sql.connection_ == nullptr) throw_sqlite_error(nullptr);
  const FileHeader header = read_file_header(sql.connection_);
  database.record_sequence_number(header.sequence_number);
  database.before_writing_();
  if (!database.obstacle_.empty()) {
    database.disconnect();
    database.connect_somehow();
    if (!database.obstacle_.empty()) throw Error(database.obstacle_);
  }
  if (database.durability_ != durability) {
    sql.script(durability == Survives::crash ? "PRAGMA synchronous = NORMAL" : "PRAGMA synchronous = FULL");
    database.durability_ = durability;
  }
  if (header.is_in_wal_mode && (!header.depends_on_wal() || database.wal_frame_count_ >= kCheckpointFrameCount))
    database.checkpoint();
  sql.run("BEGIN IMMEDIATE");
}

Database::Transaction::~Transaction() { roll_back(sql.connection_); }

}  // namespace toolhost
