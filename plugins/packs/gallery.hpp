#pragma once

#include "pack.hpp"

namespace toolhost::packs {

/// One pack of index.json, which is unsigned: only the pack's own file is believed.
struct IndexEntry {
  std::string pack_id{}, name{}, description{}, os{};
  std::vector<std::string> tags{};
  std::string pack_ver{}, path{}, sig{};

  static Fields<IndexEntry> fields();
};

/// The configured gallery, as one call sees it. All of it throws Error.
class Gallery {
 public:
  Gallery(const Context& context, const Helper& helper);

  const std::vector<IndexEntry>& entries() const { return entries_; }
  const IndexEntry& find(const std::string& pack_id) const;
  /// Why the index is a copy from the cache, if it is.
  const std::optional<std::string>& stale() const { return stale_; }

  /// With `prefer_cache`, a copy of the listed version saves asking the server. May be called from any thread.
  PackFiles files(const IndexEntry& entry, bool prefer_cache) const;

 private:
  std::string file(const IndexEntry& entry, const std::string& path, bool prefer_cache) const;

  const Context& context_;
  const Helper& helper_;
  std::string base_;
  std::vector<IndexEntry> entries_;
  std::optional<std::string> stale_;
};

}  // namespace toolhost::packs
