// Who may do what: roles, effects, and the preview that says what a call would do.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <toolhost/fields.hpp>

namespace toolhost {

enum class Role : uint8_t { viewer, operator_, admin };  // NOLINT(readability-identifier-naming): a keyword.
constexpr auto enum_names(Role /*tag*/) { return std::array{"viewer", "operator", "admin"}; }

enum class Effect : uint8_t { read, mutate, destructive };
constexpr auto enum_names(Effect /*tag*/) { return std::array{"read", "mutate", "destructive"}; }

enum class Interface : uint8_t { stdio, http, cli };
constexpr auto enum_names(Interface /*tag*/) { return std::array{"stdio", "http", "cli"}; }

/// What exactly a call would do. A person sees it, and an approval is bound to all of it.
struct Preview {
  std::string command{};           // The action in one piece of text.
  std::string target{};            // The machine; empty for this one.
  std::string details{};           // Whatever else decides the outcome: folder, user, a diff.
  std::optional<Effect> effect{};  // Raises the tool's effect; it cannot lower it.
  std::optional<Role> role{};      // Raises the tool's role in the same way.
  bool needs_person = false;       // Asks a person under every policy, each time.
  bool already_approved = false;   // Continues work that this caller was allowed to start.
  /// Never shown. If given, an approval is bound to this in place of the call's arguments, so calls that mean the
  /// same share one. The run gets it back as CallerInfo::previewed, to check that nothing has changed since.
  std::string identity{};

  static Fields<Preview> fields();
};

}  // namespace toolhost
