#pragma once

#include <toolhost/secrets.hpp>

#include "catalog/catalog.hpp"

namespace toolhost::buttons {

/// Changes that are written together or not at all. Begin one before reading what it depends on: it commits only if
/// no process has written since.
class Edit {
 public:
  Edit(const Catalog& catalog, Secrets secrets);

  int64_t revision() const { return revision_; }

  // Each throws Error for something malformed, or that only the config file can change.
  /// A change that affects a run or the button's identity withdraws the grant. Returns the button as it will be stored.
  SavedButton put(Button button, const std::optional<std::string>& grant = {});
  Profile put(Profile profile);
  void put(const InstalledPack& pack);
  void put_values(const std::string& variable, const std::vector<std::string>& values);
  void set_grant(const SavedButton& saved, const std::string& grant);
  /// An empty password removes it.
  void set_password(const std::string& name, const std::string& password);
  void remove(const SavedButton& saved);
  void remove(const SavedProfile& saved);

  /// False if another write came first. Then no document has changed, though a new password is sealed already.
  [[nodiscard]] bool commit();

 private:
  void claim_tool_name(const Button& button);
  void release_tool_name(const Button& button);

  const Catalog& catalog_;
  Secrets secrets_;
  int64_t revision_ = 0;
  int64_t next_position_ = 0;
  std::map<std::string, JsonText> changes_;
  std::map<std::string, std::string> passwords_;
  std::optional<std::map<std::string, std::string>> tool_holders_;  // A tool's name, and its button's id.
};

}  // namespace toolhost::buttons
