// The machines: those of the config file, and those in the store that every toolhost process shares.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <toolhost/store.hpp>

#include "machines/record.hpp"

namespace toolhost::ssh {

/// All machines at one moment, in order of name.
class Roster {
 public:
  Roster(std::vector<Record> records, int64_t version);

  const std::vector<Record>& all() const { return records_; }
  int64_t version() const { return version_; }

  /// By id, or else by name.
  const Record* find(std::string_view machine) const;
  std::vector<const Record*> members_of(std::string_view group) const;
  /// A group, or machines and groups separated by commas. Throws Error.
  std::vector<const Record*> select(std::string_view list) const;
  /// Throws Error for a group too.
  const Record& get(std::string_view machine) const;
  Error not_found(std::string_view machine) const;

 private:
  std::vector<Record> records_;
  int64_t version_;
  std::map<std::string, size_t> index_;
};

class Book {
 public:
  struct Edit {
    std::vector<Record> put{};
    std::string remove{};
  };

  /// Throws Error for a faulty machine in the config file.
  Book(const Plugin& plugin, const Settings& settings);

  std::shared_ptr<const Roster> roster();
  /// Stores what `plan` asks for, unless another process changed the roster first: then it asks again.
  void edit(const std::function<Edit(const Roster&)>& plan);

 private:
  Store store_;
  std::vector<Record> declared_;
  std::mutex mutex_;
  std::shared_ptr<const Roster> roster_;
};

/// A record with a new id, and the names of its secrets.
Record new_record();
Record new_record(const std::string& id);

}  // namespace toolhost::ssh
