#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <toolhost/error.hpp>
#include <type_traits>
#include <unordered_map>

struct sqlite3;
struct sqlite3_stmt;

namespace toolhost {

/// The database file is corrupt, empty or incomplete. `cause` is a sentence; the message adds how to recover.
class DamagedStoreError : public Error {
 public:
  explicit DamagedStoreError(std::string_view cause);
};

/// The rows of one query. Its parameters are not copied, so they must outlive it.
class Rows {
 public:
  explicit Rows(sqlite3_stmt* statement) : statement_(statement) {}
  template <class... Parameters>
  Rows(sqlite3_stmt* statement, const Parameters&... parameters) : Rows(statement) {
    int index = 0;
    (bind(++index, parameters), ...);
  }
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  ~Rows();

  /// Moves to the next row; false after the last.
  bool next();
  std::string text(int column) const;
  int64_t integer(int column) const;
  std::optional<int64_t> integer_or_null(int column) const;

 private:
  void bind(int index, std::string_view value);
  void bind(int index, const std::string& value) { bind(index, std::string_view(value)); }
  void bind(int index, int64_t value);
  void bind(int index, std::optional<int64_t> value);

  sqlite3_stmt* statement_;
};

/// Runs statements, for the thread that holds the database. `sql` is a literal, prepared only once.
class Sql {
 public:
  template <class... Parameters>
  Rows query(const char* sql, const Parameters&... parameters) {
    return Rows(prepared(sql), parameters...);
  }

  /// Returns the number of rows that it changed.
  template <class... Parameters>
  int64_t run(const char* sql, const Parameters&... parameters) {
    query(sql, parameters...).next();
    return changed_rows();
  }

  /// The first column of the first row, or 0 if there is none.
  template <class... Parameters>
  int64_t number(const char* sql, const Parameters&... parameters) {
    Rows rows = query(sql, parameters...);
    return rows.next() ? rows.integer(0) : 0;
  }

  /// Runs statements that take no parameters and are not worth keeping.
  void script(const std::string& sql);
  int64_t last_id() const;

 private:
  friend class Database;
  sqlite3_stmt* prepared(const char* sql);
  int64_t changed_rows() const;

  sqlite3* connection_ = nullptr;
  std::unordered_map<const char*, sqlite3_stmt*> statements_;
};

/// What a committed transaction survives.
enum class Survives : uint8_t {
  crash,      // Of this process. It does not wait for the disk.
  power_cut,  // It is on the disk.
};

/// One SQLite connection, used by one thread at a time. Failures throw Error.
/// On a full or read-only disk it opens for reading alone, and each write tries anew.
class Database {
 public:
  using Precondition = std::function<void()>;

  /// `before_reading` and `before_writing` refuse the access by throwing. Throws DamagedStoreError for a file that was
  /// separated from its write-ahead log (WAL).
  explicit Database(std::string path, Precondition before_reading = [] {}, Precondition before_writing = [] {});
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database() { close(); }

  template <class Work>
  auto read(Work work) try {
    const std::lock_guard lock(mutex_);
    before_reading_();
    return work(sql_);
  } catch (const DamagedStoreError&) {
    is_damaged_ = true;
    throw;
  }

  /// Runs `work` in a transaction, which an exception rolls back.
  template <class Work>
  auto write(Survives durability, Work work) try {
    const std::lock_guard lock(mutex_);
    Transaction transaction(*this, durability);
    if constexpr (std::is_void_v<decltype(work(sql_))>) {
      work(sql_);
      sql_.run("COMMIT");
    } else {
      auto result = work(sql_);
      sql_.run("COMMIT");
      return result;
    }
  } catch (const DamagedStoreError&) {
    is_damaged_ = true;
    throw;
  }

  /// Whether any statement has found corruption.
  bool is_damaged() const { return is_damaged_; }
  /// Whether the file was truncated or overwritten in place with an older copy, as of the last write or
  /// detect_overwrite().
  bool is_overwritten() const { return is_overwritten_; }
  void detect_overwrite();
  /// Throws DamagedStoreError if the file has no format version.
  void require_initialized();
  /// Reads every page. Throws DamagedStoreError.
  void check_integrity();
  /// Writes a consistent snapshot to the new file `destination_path`, while other processes continue to write.
  void write_snapshot(const std::string& destination_path);

  /// Folds the write-ahead log into the file if no other process has it open. Later use throws.
  void close();

 private:
  struct Transaction {
    Transaction(Database& database, Survives durability);
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;
    ~Transaction();
    Sql& sql;
  };

  bool connect(bool for_writing);
  void connect_somehow();
  void disconnect();
  void require_wal();
  void checkpoint();
  void set_sequence_parity(bool is_odd);
  void record_sequence_number(uint32_t number);

  const std::string path_;
  const Precondition before_reading_, before_writing_;
  std::atomic<bool> is_damaged_ = false;
  std::atomic<bool> is_overwritten_ = false;
  std::optional<uint32_t> sequence_number_;  // The last one read from the file.
  int wal_frame_count_ = 0;                  // After this connection's last commit.
  std::mutex mutex_;
  Sql sql_;
  std::string obstacle_;  // Why it is open for reading alone.
  std::optional<Survives> durability_;
};

}  // namespace toolhost
