// make_folder and set_permissions.
#include "areas.hpp"
#include "files/disk.hpp"

namespace toolhost::host {
namespace {

struct PermissionsInput : OnMachine {
  std::string path, mode, owner, group;
};

Plan make_folder(const PermissionsInput& in, const Target& target) {
  const Disk disk(target);
  const Spot folder = disk.locate(in.path);
  if (folder.exists()) return {.action = cat("Nothing: ", folder.as_folder().path, " exists already")};
  return {.action = "Make the folder " + folder.path, .writes_code = folder.holds_code, .then = [disk, folder](Done&) {
            disk.make_folder(folder.path);
          }};
}

/// chmod follows a link, so it gets a descriptor whose real name has been checked.
constexpr const char* kPermit = R"sh(
exec 3<"$1"; fd=/proc/self/fd/3
[ "$(readlink -n $fd; echo .)" = "$2." ] || { echo "$2 has moved. Call again." >&2; exit 1; }
[ -z "$3" ] || chown -- "$3" $fd || exit
[ -z "$4" ] || chmod -- "$4" $fd
)sh";

Plan set_permissions(const PermissionsInput& in, const Target& target) {
  constexpr const char* kName = R"((\w[\w.-]{0,31}\$?)?)";
  checked("mode", in.mode, "([0-7]{3,4})?", "an octal mode, such as 640");
  const std::string owners = cat(checked("owner", in.owner, kName, "a user"), in.group.empty() ? "" : ":",
                                 checked("group", in.group, kName, "a group"));
  if (owners.empty() && in.mode.empty()) throw Error("Give a mode, an owner or a group.");
  const Disk disk(target);
  const Spot spot = disk.locate(in.path);
  if (!spot.is_folder()) spot.as_file();
  if (!spot.hidden.empty()) spot.movable();
  const auto gained = static_cast<mode_t>(leading_number(in.mode, 8)) & ~spot.mode;
  const std::string action =
      cat("Set ", spot.path, " to", in.mode.empty() ? "" : " mode ", in.mode, owners.empty() ? "" : " owner ", owners);
  // Whoever may write in a folder may put a dotfile there.
  const mode_t dangerous = spot.is_folder() ? 0022 : 06111;
  // kPermit has to open it, so without the right to read there is no way back.
  const bool locks_out = !in.mode.empty() && (leading_number(in.mode, 8) & S_IRUSR) == 0;
  return {.action = action,
          .details = locks_out ? "Its owner may then not read it, and this tool cannot change that back." : "",
          .destructive = !owners.empty() || locks_out,
          .for_admins = !owners.empty(),
          .writes_code = spot.holds_code || (gained & dangerous) != 0,
          .then = [=, &in](Done&) { disk.beside(spot, script(action, kPermit, {spot.path, owners, in.mode})); }};
}

}  // namespace

void declare_file_permissions(const Tools& tools) {
  const Arg<PermissionsInput> path = arg(&PermissionsInput::path, "path", "A full path, within the machine's roots");
  tools.change({"make_folder", "Makes a folder, with any missing ones above it.", Role::operator_}, make_folder,
               {path});
  tools.change({"set_permissions", "Sets the mode, owner or group of one file or folder.", Role::operator_},
               set_permissions,
               {path, arg(&PermissionsInput::mode, "mode", "In octal, such as 640").optional(),
                arg(&PermissionsInput::owner, "owner", "The new owner").optional(),
                arg(&PermissionsInput::group, "group", "The new group").optional()});
}

}  // namespace toolhost::host
