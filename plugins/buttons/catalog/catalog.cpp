#include "catalog/catalog.hpp"

#include <algorithm>

#include "catalog/names.hpp"
#include "catalog/rules.hpp"

namespace toolhost::buttons {
namespace {

constexpr int kPage = 200;
constexpr int kFirstBatch = 16;  // Most scans stop early.

template <class Item>
void prepare_declared(std::string_view kind, Item& item) {
  if (item.id.empty()) item.id = cat("config-", digest(folded(item.name)).substr(0, 12));
  try {
    normalize(item);
  } catch (const Error& error) {
    throw Error(cat("The ", kind, ' ', in_quotes(item.name), " in the config file: ", error.what()));
  }
}

Error declared_twice(std::string_view kind, std::string_view name) {
  return Error{
      cat("The config file declares the ", kind, ' ', in_quotes(name), " twice. Give each its own name and id.")};
}

SavedButton require_single_button(std::vector<SavedButton> found) {
  if (found.size() == 1) return std::move(found[0]);
  std::vector<std::string> ids;
  for (const SavedButton& saved : found)
    ids.push_back(cat(saved.button.id, " (category ", in_quotes(saved.button.category), ')'));
  throw Error(cat(found.size(), " buttons are called ", in_quotes(found[0].button.name),
                  ". Give the id of one: ", abridge(join(ids, ", "), 2000), "."));
}

}  // namespace

Fields<SavedButton> SavedButton::fields() {
  return {arg(&SavedButton::button, "button", ""), arg(&SavedButton::grant, "grant", "")};
}

Fields<SavedProfile> SavedProfile::fields() {
  return {arg(&SavedProfile::profile, "profile", ""), arg(&SavedProfile::revision, "revision", "")};
}

std::string keys::by_name(std::string_view name) { return cat("by-name/", folded(name), '\n'); }
std::string keys::by_category(std::string_view category) { return cat("by-category/", category, '\n'); }
std::string keys::by_pack(std::string_view pack_id) { return cat("by-pack/", pack_id, '\n'); }

std::string keys::place(const Button& button) {
  const std::string position = cat(button.position);
  return cat(std::string(10 - position.size(), '0'), position, '/', button.id);
}

std::vector<std::string> keys::entries_of(const Button& button) {
  std::vector<std::string> entries{kByPosition, by_name(button.name)};
  if (!button.category.empty()) entries.push_back(by_category(button.category));
  if (!button.source_pack.empty()) entries.push_back(by_pack(pack_id_of(button)));
  if (!button.tool_name.empty()) entries.emplace_back(kPublished);
  for (std::string& entry : entries) entry += place(button);
  return entries;
}

Catalog::Catalog(Store store, std::vector<Button> buttons, std::vector<Profile> profiles) : store_(store) {
  for (Profile& profile : profiles) {
    prepare_declared("profile", profile);
    if (std::ranges::count(declared_profiles_, profile.id, &Profile::id) > 0)
      throw declared_twice("profile", profile.name);
    declared_profiles_.push_back(profile);
  }
  for (Button& button : buttons) {
    if (button.position == Button::kAtTheEnd) button.position = static_cast<int64_t>(declared_buttons_.size());
    prepare_declared("button", button);
    if (!declared_buttons_.emplace(button.id, button).second) throw declared_twice("button", button.name);
    for (std::string& entry : keys::entries_of(button)) declared_entries_.emplace(std::move(entry), button.id);
  }
}

std::vector<Store::Document> Catalog::documents(const std::string& prefix) const {
  std::vector<Store::Document> all;
  store_.each(prefix, "", [&](const Store::Document& document) { all.push_back(document); });
  return all;
}

SavedButton Catalog::with_grant(const Button& declared) const {
  const auto grant = store_.get(keys::declared_grant(declared.id));
  return {declared, grant ? std::string(grant->value.parse()["grant"].string()) : "", true};
}

std::optional<SavedButton> Catalog::button(std::string_view id) const {
  if (const auto found = declared_buttons_.find(id); found != declared_buttons_.end()) return with_grant(found->second);
  const auto document = store_.get(keys::button(id));
  return document ? std::optional(document->as<SavedButton>()) : std::nullopt;
}

void Catalog::scan(const std::string& index, std::string_view after,
                   const std::function<bool(SavedButton)>& visit) const {
  int batch = kFirstBatch;
  for (std::string last = cat(index, after); !last.empty(); batch = std::min(2 * batch, kPage)) {
    const std::vector<Store::Document> stored = store_.list(index, last, batch);
    const std::string end = std::ssize(stored) == batch ? stored.back().key : "";
    std::map<std::string, std::string> page(declared_entries_.upper_bound(last),
                                            declared_entries_.upper_bound(end.empty() ? cat(index, '\xFF') : end));
    for (const Store::Document& entry : stored) {
      std::string id = entry.key.substr(entry.key.rfind('/') + 1);
      if (!declared_buttons_.contains(id)) page.emplace(entry.key, std::move(id));
    }
    for (const auto& [key, id] : page) {
      // Another process may have removed it since.
      if (auto saved = button(id); saved && !visit(std::move(*saved))) return;
    }
    last = end;
  }
}

std::vector<SavedButton> Catalog::buttons_in(const std::string& index) const {
  std::vector<SavedButton> found;
  scan(index, "", [&](SavedButton saved) { return found.push_back(std::move(saved)), true; });
  return found;
}

std::vector<std::string> Catalog::names_of_buttons(const std::function<bool(const Button&)>& chosen) const {
  std::vector<std::string> names;
  scan(keys::kByPosition, "", [&](const SavedButton& saved) {
    if (chosen(saved.button)) names.push_back(saved.button.name);
    return true;
  });
  return names;
}

std::vector<SavedButton> Catalog::find_buttons(std::string_view id_or_name) const {
  const std::string_view wanted = trim(id_or_name);
  if (wanted.empty()) throw Error("Give the button's id or its name.");
  if (auto saved = button(wanted)) return {std::move(*saved)};
  if (auto named = buttons_in(keys::by_name(wanted)); !named.empty()) return named;
  if (auto saved = button(lower_case(wanted))) return {std::move(*saved)};
  throw Error(cat("There is no button ", in_quotes(wanted), '.',
                  did_you_mean(wanted, names_of_buttons([](const Button&) { return true; })),
                  " list_buttons shows them."));
}

SavedButton Catalog::find_button(std::string_view id_or_name) const {
  return require_single_button(find_buttons(id_or_name));
}

SavedButton Catalog::find_button_by_name(std::string_view name_or_id) const {
  std::vector<SavedButton> named = buttons_in(keys::by_name(name_or_id));
  return named.empty() ? find_button(name_or_id) : require_single_button(std::move(named));
}

bool Catalog::changes_identity(const Button& before, const Button& after) const {
  if (folded(before.name) != folded(after.name)) return true;
  if (after.hide_label && (!before.hide_label || before.icon_name != after.icon_name)) return true;
  return before.category != after.category && buttons_in(keys::by_name(before.name)).size() > 1;
}

std::optional<std::string> Catalog::find_previous_tool_owner(const Button& button) const {
  const auto released = button.tool_name.empty() ? std::nullopt : store_.get(keys::released_tool(button.tool_name));
  if (!released) return std::nullopt;
  const JsonDocument owner = released->value.parse();
  return owner["id"].string() == button.id ? std::nullopt : std::optional<std::string>(owner["name"].string());
}

std::vector<std::string> Catalog::categories() const {
  std::set<std::string> found;
  for (const auto& [id, button] : declared_buttons_) found.insert(button.category);
  const std::string prefix = "by-category/";
  // One entry of each category is enough: the next look starts past the others.
  for (auto next = store_.list(prefix, "", 1); !next.empty();) {
    const std::string category = next[0].key.substr(prefix.size(), next[0].key.find('\n') - prefix.size());
    found.insert(category);
    next = store_.list(prefix, cat(keys::by_category(category), '~'), 1);
  }
  found.erase("");
  return {found.begin(), found.end()};
}

std::optional<SavedProfile> Catalog::profile(std::string_view id) const {
  const auto declared = std::ranges::find(declared_profiles_, id, &Profile::id);
  if (declared != declared_profiles_.end()) return SavedProfile{*declared, 0, true};
  const auto document = store_.get(keys::profile(id));
  return document ? std::optional(document->as<SavedProfile>()) : std::nullopt;
}

std::vector<SavedProfile> Catalog::profiles() const {
  std::vector<SavedProfile> all;
  for (const Store::Document& document : documents(keys::profile(""))) {
    auto saved = document.as<SavedProfile>();
    if (std::ranges::count(declared_profiles_, saved.profile.id, &Profile::id) == 0) all.push_back(std::move(saved));
  }
  std::ranges::stable_sort(all, {}, [](const SavedProfile& saved) { return folded(saved.profile.name); });
  for (auto place = all.begin(); const Profile& profile : declared_profiles_)
    place = all.insert(place, {profile, 0, true}) + 1;
  return all;
}

SavedProfile Catalog::find_profile(std::string_view id_or_name, bool must_be_sure) const {
  const std::string wanted = folded(id_or_name);
  if (wanted.empty()) throw Error("Give the profile's id or its name.");
  if (auto saved = profile(trim(id_or_name))) return *saved;
  std::vector<SavedProfile> found = profiles();
  std::vector<std::string> names;
  for (const SavedProfile& saved : found) names.push_back(saved.profile.name);
  std::erase_if(found, [&](const SavedProfile& saved) {
    return folded(saved.profile.name) != wanted && folded(saved.profile.id) != wanted;
  });
  if (found.empty()) {
    throw Error(cat("There is no profile ", in_quotes(id_or_name), '.', did_you_mean(id_or_name, names),
                    " list_profiles shows them."));
  }
  if (found.size() > 1 && must_be_sure) {
    throw Error(
        cat(found.size(), " profiles are called ", in_quotes(id_or_name), ". Give the id of one, from list_profiles."));
  }
  return found[0];
}

std::vector<std::string> Catalog::saved_values(std::string_view variable) const {
  const auto document = store_.get(keys::values(variable));
  return document ? from_json<std::vector<std::string>>(document->value.parse()["values"]) : std::vector<std::string>();
}

std::map<std::string, std::vector<std::string>> Catalog::saved_values() const {
  std::map<std::string, std::vector<std::string>> all;
  for (const Store::Document& document : documents(keys::values(""))) {
    all[document.key.substr(keys::values("").size())] =
        from_json<std::vector<std::string>>(document.value.parse()["values"]);
  }
  return all;
}

std::vector<InstalledPack> Catalog::packs() const {
  std::vector<InstalledPack> installed;
  for (const Store::Document& document : documents(keys::pack(""))) {
    auto pack = document.as<InstalledPack>();
    if (!store_.list(keys::by_pack(pack.pack_id), "", 1).empty()) installed.push_back(std::move(pack));
  }
  return installed;
}

}  // namespace toolhost::buttons
