// Machines with all that a file may hold of them, for moving in and for backups. No password crosses.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <toolhost/service.hpp>
#include <vector>

namespace toolhost {

/// Its fields are named as in Commandeck's machines.toml.
struct MachineEntry {
  std::string id{}, name{}, host{}, user{};
  int port = 22;
  std::string identity_file{};
  std::string icon_name = "pc-display";
  std::string group{}, os{};
  bool has_password = false;
  std::optional<std::string> jump{};
  std::optional<std::vector<std::string>> roots{};

  static Fields<MachineEntry> fields() {
    return {arg(&MachineEntry::id, "id", "").not_empty(),
            arg(&MachineEntry::name, "name", ""),
            arg(&MachineEntry::host, "host", ""),
            arg(&MachineEntry::user, "user", ""),
            arg(&MachineEntry::port, "port", "").range(1, 65535).optional(),
            arg(&MachineEntry::identity_file, "identity_file", "").optional(),
            arg(&MachineEntry::icon_name, "icon_name", "").optional(),
            arg(&MachineEntry::group, "group", "").optional(),
            arg(&MachineEntry::os, "os", "").optional(),
            arg(&MachineEntry::has_password, "has_password", "").optional(),
            arg(&MachineEntry::jump, "jump", ""),
            arg(&MachineEntry::roots, "roots", "")};
  }
};

struct ExportMachines {
  static constexpr const char* kName = "export_machines";
  static constexpr const char* kProvider = "ssh";

  using Request = NoInput;
  struct Reply {
    std::vector<MachineEntry> machines{};
    static Fields<Reply> fields() { return {arg(&Reply::machines, "machines", "")}; }
  };
};

/// Adds the machines that are not there yet, in one step, and changes no other. The tool answers for the policy.
struct ImportMachines {
  static constexpr const char* kName = "import_machines";
  static constexpr const char* kProvider = "ssh";

  /// `same` and `differs` say whether the machine that is there has the entry's host, port, user and os.
  enum class Fate : uint8_t { added, same, differs, refused };
  friend constexpr auto enum_names(Fate /*tag*/) { return std::array{"added", "same", "differs", "refused"}; }

  struct Request {
    std::vector<MachineEntry> machines{};
    bool check_only = false;

    static Fields<Request> fields() {
      return {arg(&Request::machines, "machines", ""), arg(&Request::check_only, "check_only", "")};
    }
  };

  struct Result {
    Fate fate = Fate::refused;
    std::string id{};                // Of the machine that stands for the entry.
    std::string note{};              // Why it was refused, renamed or merged.
    std::string missing_password{};  // The secret to set, if the entry has a password and the machine has none.

    static Fields<Result> fields() {
      return {arg(&Result::fate, "fate", ""), arg(&Result::id, "id", ""), arg(&Result::note, "note", ""),
              arg(&Result::missing_password, "missing_password", "")};
    }
  };

  struct Reply {
    std::vector<Result> results{};  // One for each entry.
    static Fields<Reply> fields() { return {arg(&Reply::results, "results", "")}; }
  };
};

}  // namespace toolhost
