// What a restore does to the database.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/store/state.hpp"

namespace toolhost::backup {

/// Throws Error unless `database` is intact, and the key file at `key_path` decrypts its secrets.
void verify_store(Database& database, const std::string& key_path);

bool is_paused_in_store(Database& database);

/// Removes from a backup's store the approvals that work only once, finishes its pending audit rows, and stores the
/// pause if `is_paused`.
void prepare_restored_store(Sql& sql, bool is_paused);

/// Replaces the content of `state` with that of the database at `backup_path`, which has the same format, in one
/// transaction that running servers see at once. What has been revoked stays revoked, with a sentence in `notes`.
/// `replace_files` runs inside the transaction, before any change.
void replace_store_content(State& state, const std::string& backup_path, const std::function<void()>& replace_files,
                           std::vector<std::string>& notes);

}  // namespace toolhost::backup
