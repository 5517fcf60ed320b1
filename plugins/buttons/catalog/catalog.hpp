#pragma once

#include <functional>
#include <toolhost/services/buttons.hpp>
#include <toolhost/store.hpp>

namespace toolhost::buttons {

struct SavedButton {
  Button button;        // Its mcp_executable is true only where the config file says so.
  std::string grant{};  // The fingerprint that a person granted, which may be out of date.
  bool is_declared = false;

  static Fields<SavedButton> fields();
};

struct SavedProfile {
  Profile profile;
  int64_t revision = 0;  // Rises with each change that affects a run, so that undoing one brings no grant back.
  bool is_declared = false;

  static Fields<SavedProfile> fields();
};

/// The keys of the store. Beside each button lie index entries, so that no look-up reads the other buttons.
namespace keys {
inline constexpr const char* kHead = "head";  // Every write changes it.
inline std::string button(std::string_view id) { return cat("button/", id); }
inline std::string declared_grant(std::string_view id) { return cat("grant/", id); }
/// Holds the id and name of the button that last had this tool_name.
inline std::string released_tool(std::string_view tool_name) { return cat("released-tool/", tool_name); }
inline std::string profile(std::string_view id) { return cat("profile/", id); }
inline std::string values(std::string_view variable) { return cat("values/", variable); }
inline std::string pack(std::string_view id) { return cat("pack/", id); }

// An index entry's key is one of these, then place().
inline constexpr const char* kByPosition = "by-position/";
inline constexpr const char* kPublished = "published/";
std::string by_name(std::string_view name);
std::string by_category(std::string_view category);
std::string by_pack(std::string_view pack_id);
std::string place(const Button& button);
std::vector<std::string> entries_of(const Button& button);
}  // namespace keys

/// Reads buttons, profiles and saved values: those in the store, and those that the config file declares.
class Catalog {
 public:
  /// Throws Error if something declared is malformed.
  Catalog(Store store, std::vector<Button> buttons, std::vector<Profile> profiles);

  std::optional<SavedButton> button(std::string_view id) const;
  /// The button with this id, or else all that have this name, by position. Throws Error if there is none.
  std::vector<SavedButton> find_buttons(std::string_view id_or_name) const;
  /// The same, but several are an Error too.
  SavedButton find_button(std::string_view id_or_name) const;
  /// As find_button, but a matching name takes precedence over a matching id.
  SavedButton find_button_by_name(std::string_view name_or_id) const;
  /// Whether the edit from `before` to `after` changes how a person identifies the button: its name, its icon if the
  /// label is hidden, or its category if another button has the same name.
  bool changes_identity(const Button& before, const Button& after) const;
  /// The name of another button that last had the tool_name of `button`. Tokens and rules may still refer to that tool.
  std::optional<std::string> find_previous_tool_owner(const Button& button) const;
  /// Visits the buttons of an index by position, from after the place `after`, while `visit` returns true.
  void scan(const std::string& index, std::string_view after, const std::function<bool(SavedButton)>& visit) const;
  std::vector<SavedButton> buttons_in(const std::string& index) const;
  std::vector<std::string> names_of_buttons(const std::function<bool(const Button&)>& chosen) const;
  std::vector<std::string> categories() const;

  std::optional<SavedProfile> profile(std::string_view id) const;
  /// Throws Error if there is none, or if `must_be_sure` and several have the name.
  SavedProfile find_profile(std::string_view id_or_name, bool must_be_sure = true) const;
  std::vector<SavedProfile> profiles() const;

  std::vector<std::string> saved_values(std::string_view variable) const;
  std::map<std::string, std::vector<std::string>> saved_values() const;
  /// Those that still have a button.
  std::vector<InstalledPack> packs() const;

  const Store& store() const { return store_; }

 private:
  std::vector<Store::Document> documents(const std::string& prefix) const;
  SavedButton with_grant(const Button& declared) const;

  Store store_;
  std::map<std::string, Button, std::less<>> declared_buttons_;
  std::map<std::string, std::string> declared_entries_;  // An index entry's key, and its button's id.
  std::vector<Profile> declared_profiles_;
};

}  // namespace toolhost::buttons
