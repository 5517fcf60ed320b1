// Turns the tables of other programs' files into structs.
#pragma once

#include <algorithm>
#include <set>
#include <toolhost/fields.hpp>
#include <toolhost/schema.hpp>

namespace toolhost::packs {

/// The member called `key`, in any letter case.
inline Json member(Json table, std::string_view key) {
  for (const auto [name, value] : table.members()) {
    if (lower_case(trim(name)) == key) return value;
  }
  return {};
}

/// Throws Error, starting with `where`, if `table` is no T. Keys that T lacks are passed over, and put in `unknown`.
template <Described T>
T decode(Json table, std::string_view where, std::set<std::string>* unknown = nullptr) try {
  static const Schema schema(Codec<T>::schema().parse().root());
  if (!table.is_object()) throw Error("It is missing, or it is not a table.");
  JsonText known = json_object();
  for (const auto [name, value] : table.members()) {
    const std::string key = lower_case(trim(name));
    if (std::ranges::count(Codec<T>::fields().list, key, &Field::name) > 0) {
      known.add(key, value);
    } else if (unknown != nullptr) {
      unknown->insert(key);
    }
  }
  return from_json<T>(schema.repair(known.parse().root(), Leniency::types).parse().root());
} catch (const Error& error) {
  throw Error(cat(where, ": ", error.what()));
}

/// The tables of the list `key`, which may be absent.
template <Described T>
std::vector<T> decode_each(Json file, std::string_view key, std::set<std::string>* unknown = nullptr) {
  const Json list = member(file, key);
  if (list && !list.is_array()) throw Error(cat(key, " must be a list of tables, as [[", key, "]] makes."));
  std::vector<T> items;
  for (const Json table : list.items())
    items.push_back(decode<T>(table, cat(key, " number ", items.size() + 1), unknown));
  return items;
}

}  // namespace toolhost::packs
