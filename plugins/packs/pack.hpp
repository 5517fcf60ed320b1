// The pack format, and the signatures on it.
#pragma once

#include <array>

#include "context.hpp"

namespace toolhost::packs {

inline constexpr size_t kMaxPackBytes = size_t{2} << 20U;

/// A button's fields that a pack sets and that its updates change. A pack also suggests a category.
inline constexpr std::array kPackFields{
    "command",   "name",        "tooltip",        "icon_name",          "color",       "text_color", "hide_label",
    "hide_icon", "show_output", "execution_mode", "confirm_before_run", "run_as_user", "os",         "timeout",
    "variables"};

struct PackInfo {
  std::string pack_id{}, name{}, pack_ver{}, os{}, category{}, description{};
  std::vector<std::string> tags{};
  std::optional<std::string> needs{};

  static Fields<PackInfo> fields();
};

struct Pack {
  PackInfo info;
  std::vector<Button> buttons;  // Ready to be stored: tidy, without ids, and with their origin.
};

/// The exact bytes of pack.toml and pack.sig.
struct PackFiles {
  std::string toml, signature{};
};

/// Where a pack lies on disk: a .cdpack, a pack.toml, or the folder of one.
struct PackOnDisk {
  PackOnDisk(const Roots& roots, const std::string& path, const Helper& helper);

  Place signed_place;  // The archive, or pack.sig.
  bool is_archive = false;
  PackFiles files;
};

std::string make_archive(const PackFiles& files, const Helper& helper);

/// Reads pack.toml, whoever wrote it. Throws Error.
Pack parse_pack(const Context& context, std::string_view toml, const Helper& helper);
/// Has its variables ask for each secret, since the names of stored ones mean nothing to another owner.
void forget_stored_secrets(Button& button);
/// The kPackFields of a button.
JsonText pack_fields_of(const Button& button);

bool is_older(std::string_view version, std::string_view than);

/// The keys of the config, and the owner's own.
class Keys {
 public:
  /// Throws Error for a malformed key.
  static std::vector<std::string> configured(const Settings& settings);

  explicit Keys(const Context& context);

  /// Why the pack may not be installed, or "".
  std::string objection(const PackFiles& files) const;

  /// Signs with the owner's key, which is made on first use. Returns its public half, in hex.
  static std::string sign(const Context& context, PackFiles& files);

 private:
  std::vector<std::string> trusted_;
};

}  // namespace toolhost::packs
