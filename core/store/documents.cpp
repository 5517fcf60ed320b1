#include "core/store/documents.hpp"

#include <algorithm>

namespace toolhost {
namespace {

constexpr int64_t kMaxPage = 1000;

Store::Document read_document(const Rows& row) { return {row.text(0), JsonText::raw(row.text(1)), row.integer(2)}; }

}  // namespace

std::optional<Store::Document> Documents::get(std::string_view plugin, std::string_view key) {
  return database_.read([&](Sql& sql) {
    Rows rows = sql.query("SELECT key, value, version FROM documents WHERE plugin = ? AND key = ?", plugin, key);
    return rows.next() ? std::optional(read_document(rows)) : std::nullopt;
  });
}

std::vector<Store::Document> Documents::list(std::string_view plugin, std::string_view prefix, std::string_view after,
                                             int64_t limit) {
  const std::string first = after < prefix ? std::string(prefix) : cat(after, '\0');
  const std::string end = cat(prefix, '\xFF');  // No UTF-8 holds this byte.
  return database_.read([&](Sql& sql) {
    std::vector<Store::Document> documents;
    Rows rows = sql.query(
        "SELECT key, value, version FROM documents WHERE plugin = ? AND key >= ? AND key < ? ORDER BY key LIMIT ?",
        plugin, first, end, std::clamp<int64_t>(limit, 0, kMaxPage));
    while (rows.next()) documents.push_back(read_document(rows));
    return documents;
  });
}

bool Documents::write(std::string_view plugin, const std::vector<Store::Change>& changes) {
  if (std::ranges::any_of(changes, &std::string::empty, &Store::Change::key)) throw Error("A document needs a key.");
  const bool written = database_.write(Survives::power_cut, [&](Sql& sql) {
    const bool current = std::ranges::all_of(changes, [&](const Store::Change& change) {
      return !change.if_version ||
             *change.if_version ==
                 sql.number("SELECT version FROM documents WHERE plugin = ? AND key = ?", plugin, change.key);
    });
    if (!current) return false;
    const int64_t version = sql.number(
        "INSERT INTO counters VALUES ('document_version', 1) ON CONFLICT DO UPDATE SET value = value + 1 RETURNING "
        "value");
    for (const Store::Change& change : changes) {
      if (change.value.absent()) {
        sql.run("DELETE FROM documents WHERE plugin = ? AND key = ?", plugin, change.key);
      } else {
        sql.run("REPLACE INTO documents VALUES (?, ?, ?, ?)", plugin, change.key, change.value.str(), version);
      }
    }
    return true;
  });
  if (written) changes_.announce(Topic::documents);
  return written;
}

}  // namespace toolhost
