#include "gallery.hpp"

#include "download.hpp"
#include "tables.hpp"

namespace toolhost::packs {
namespace {

constexpr size_t kMaxIndexBytes = size_t{8} << 20U;

std::string index_of(const Context& context) {
  std::string place(trim(context.settings.gallery));
  if (place.starts_with("file://")) place.erase(0, std::string_view("file://").size());
  if (!is_url(place)) place = Roots(context.paths, false).resolve(place);
  const size_t end = is_url(place) ? std::min(place.find('?'), place.size()) : place.size();
  if (lower_case(place.substr(0, end)).ends_with(".json")) return place;
  return place.insert(end, place[end - 1] == '/' ? "index.json" : "/index.json");
}

}  // namespace

Fields<IndexEntry> IndexEntry::fields() {
  return {arg(&IndexEntry::pack_id, "pack_id", "").length(1, 100),
          arg(&IndexEntry::name, "name", "").optional(),
          arg(&IndexEntry::description, "description", "").optional(),
          arg(&IndexEntry::os, "os", "").optional(),
          arg(&IndexEntry::tags, "tags", "").optional(),
          arg(&IndexEntry::pack_ver, "pack_ver", "").optional(),
          arg(&IndexEntry::path, "path", "").length(1, 1000),
          arg(&IndexEntry::sig, "sig", "").optional()};
}

Gallery::Gallery(const Context& context, const Helper& helper) try : context_(context), helper_(helper) {
  const std::string index = index_of(context);
  Download::Reply copy{index};
  if (is_url(index)) copy = download(context.paths, {index, kMaxIndexBytes}, helper);
  stale_ = copy.stale;
  const std::string text = read_whole(copy.path, kMaxIndexBytes);
  const JsonDocument file(without_byte_order_mark(text));
  if (!member(file.root(), "packs").is_array()) throw Error("Its index.json has no list of packs.");
  entries_ = decode_each<IndexEntry>(file.root(), "packs");

  // A folder holds its own packs, and so does a mirror that has kept the original's base_url.
  const std::string stated(trim(member(file.root(), "base_url").string()));
  const bool is_elsewhere = is_url(index) && is_url(stated) && !stated.starts_with(kCommandeckGallery);
  base_ = is_elsewhere ? stated : index.substr(0, index.rfind('/', is_url(index) ? index.find('?') : index.size()));
  if (!base_.ends_with('/')) base_ += '/';
} catch (const Error& error) {
  throw Error(cat("The gallery cannot be read. ", error.what(), " The owner sets `gallery` under [plugins.packs]."));
}

const IndexEntry& Gallery::find(const std::string& pack_id) const {
  std::vector<std::string> ids;
  for (const IndexEntry& entry : entries_) {
    if (entry.pack_id == pack_id) return entry;
    ids.push_back(entry.pack_id);
  }
  throw Error(cat("The gallery has no pack \"", abridge(pack_id, 100), "\".", did_you_mean(pack_id, ids),
                  " list_packs shows them."));
}

PackFiles Gallery::files(const IndexEntry& entry, bool prefer_cache) const {
  const std::string beside = std::filesystem::path(entry.path).replace_extension(".sig");
  return {file(entry, entry.path, prefer_cache), file(entry, entry.sig.empty() ? beside : entry.sig, prefer_cache)};
}

std::string Gallery::file(const IndexEntry& entry, const std::string& path, bool prefer_cache) const {
  if (path.starts_with('/') || cat('/', path, '/').contains("/../") || path.contains('\0')) {
    throw Error(cat("The index gives the path \"", abridge(path, 100), "\", which leads outside the gallery."));
  }
  if (!is_url(base_)) return read_whole(base_ + path, kMaxPackBytes);
  // The fragment is never sent. It gives each version its own place in the cache.
  const std::string url = cat(base_, path, '#', hex(entry.pack_ver));
  const std::string cached = cache_path(context_.paths, url);
  if ((prefer_cache || stale_) && std::filesystem::exists(cached)) return read_whole(cached, kMaxPackBytes);
  if (stale_ && prefer_cache) throw Error("It is not in the cache, and the gallery is out of reach.");
  return read_whole(download(context_.paths, {url, kMaxPackBytes}, helper_).path, kMaxPackBytes);
}

}  // namespace toolhost::packs
