#include "files/disk.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <toolhost/base64.hpp>
#include <toolhost/environment.hpp>

#include "files/replacement.hpp"

namespace toolhost::host {
namespace {

namespace fs = std::filesystem;

/// Where a script's text is: see script().
constexpr size_t kScriptText = 2;

/// The shell's own folder is a handle that no link can move. The kernel says where it really is.
constexpr const char* kEnter = R"sh(
enter() {
  cd -P -- "$1" || exit
  [ "$(readlink -n /proc/self/cwd; echo .)" = "$2." ] || { echo "$2 has moved. Call again." >&2; exit 1; }
}
enter "$1" "$2"; shift 2
)sh";

/// Takes what to add to the first path, then paths. Gives each real one, and the facts of the first.
constexpr const char* kResolve = R"sh(
name=$1; shift
for path; do shift; case $path in '~' | '~/'*) path=$HOME${path#?} ;; esac; set -- "$@" "$path"; done
realpath -mz -- "$@" || exit
first=$(realpath -m -- "$1"; echo .); stat -c '%f %s' -- "${first%??}$name" 2>/dev/null; exit 0
)sh";

constexpr const char* kRead = R"sh(
dd if="$1" iflag=nofollow,nonblock,skip_bytes,count_bytes bs=64K skip="$2" count="$3" status=none | base64 -w 0
)sh";

/// Reading a login's keys amounts to a shell, so only admins reach them.
Words key_places(const CallerInfo& caller) {
  if (caller.role == Role::admin) return {};
  return {"~/.ssh",   "~/.gnupg",           "~/.aws",   "~/.kube",     "~/.docker",
          "~/.netrc", "~/.git-credentials", "/etc/ssh", "/etc/shadow", "/etc/shadow-"};
}

}  // namespace

std::string Spot::folder() const { return fs::path(path).parent_path(); }

std::string Spot::name() const { return fs::path(path).filename(); }

const Spot& Spot::existing() const {
  if (exists()) return *this;
  throw Error(cat(path, " does not exist, or this account may not look into its folder. See list_files."));
}

const Spot& Spot::vacant() const {
  if (!exists()) return *this;
  throw Error(cat(path, " exists already. Give a full new name, or delete that one first."));
}

const Spot& Spot::as_file() const {
  if (S_ISREG(existing().mode)) return *this;
  throw Error(cat(path, is_folder() ? " is a folder." : " is no regular file.", " Name a file."));
}

const Spot& Spot::as_folder() const {
  if (existing().is_folder()) return *this;
  throw Error(cat(path, " is no folder. Name one."));
}

const Spot& Spot::movable() const {
  if (hidden.empty() && !holds_root && path != "/") return *this;
  throw Error(cat(path, " is or holds a root, keys, or toolhost's own files, so it stays. Name something inside it."));
}

std::string Disk::Folder::way_in() const { return held ? cat("/proc/", getpid(), "/fd/", held.get()) : path; }

Disk::Disk(const Target& machine)
    : target(machine),
      confined_(machine.call().caller().interface != Interface::cli),
      key_places_(key_places(machine.call().caller())),
      roots_(machine.context.paths, confined_ && machine.is_local()) {}

Disk::Bounds Disk::find_here(const std::string& path, Links links, Spot& spot) const {
  spot.path = roots_.resolve(path, links == Links::follow);
  if (std::error_code ignored; fs::is_directory(spot.folder(), ignored)) {
    if (const auto facts = place_of(spot).look())
      std::tie(spot.mode, spot.size) = std::tie(facts->st_mode, facts->st_size);
  }
  Words keys;
  for (const std::string& place : key_places_) {
    std::error_code ignored;
    keys.push_back(fs::weakly_canonical(expand_home(place), ignored));
  }
  return {roots_.folders(), roots_.reserved(), keys};
}

Disk::Bounds Disk::find_there(const std::string& path, Links links, Spot& spot) const {
  const Machine& machine = target.machine();
  checked("path", path, R"((/|~/|~$)[^\x00]*)", "a path that starts with / or ~/");
  const fs::path given = fs::path(path).has_filename() ? fs::path(path) : fs::path(path).parent_path();
  const bool keep_name = links == Links::keep && !has({"", ".", "..", "~"}, given.filename().native());
  const std::string name = keep_name ? '/' + given.filename().native() : "";
  // The machine may run a toolhost of its own, or be this very one.
  const Words reserved =
      Words{"/proc", "~/.config/toolhost", "~/.local/state/toolhost"} + target.context.paths.reserved;
  const Words limits = confined_ ? machine.roots + reserved + key_places_ : Words();
  const Words asked = Words{name, keep_name ? given.parent_path() : given} + limits;
  const Words real = cells_of(target.output(script("resolve the path", kResolve, asked)), '\0', limits.size() + 2);

  spot.path = keep_name && real[0] == "/" ? name : real[0] + name;
  const Words facts = words_of(real.back(), 2);
  spot.mode = static_cast<mode_t>(leading_number(facts[0], 16));
  spot.size = leading_number(facts[1]);
  if (!confined_) return {};

  const auto roots_end = real.begin() + 1 + std::ssize(machine.roots);
  const auto reserved_end = roots_end + std::ssize(reserved);
  Bounds bounds{{real.begin() + 1, roots_end}, {roots_end, reserved_end}, {reserved_end, real.end() - 1}};
  const auto holds = [&](const std::string& folder) { return is_within(spot.path, folder); };
  if (std::ranges::none_of(bounds.roots, holds)) {
    throw Error(cat(abridge(path, 400), " is outside the roots of ", machine.name, " (",
                    machine.roots.empty() ? "none" : join(machine.roots, ", "), "). Set `roots` with update_machine."));
  }
  if (std::ranges::any_of(bounds.reserved, holds)) {
    throw Error("toolhost's own config, state and plugins are out of reach of tools.");
  }
  return bounds;
}

Spot Disk::locate(const std::string& path, Links links) const {
  Spot spot;
  const Bounds bounds = target.is_local() ? find_here(path, links, spot) : find_there(path, links, spot);
  for (const std::string& root : bounds.roots) {
    if (is_within(spot.path, root) && root.size() > spot.root.size()) spot.root = root;
    spot.holds_root = spot.holds_root || is_within(root, spot.path);
  }
  if (std::ranges::any_of(bounds.keys, [&](const std::string& place) { return is_within(spot.path, place); })) {
    throw Error(cat(spot.path, " can hold keys or passwords, so it needs the admin role."));
  }
  for (const std::string& own : bounds.reserved + bounds.keys) {
    if (is_within(own, spot.path)) spot.hidden.push_back('.' + own.substr(spot.path == "/" ? 0 : spot.path.size()));
  }
  spot.holds_code = is_code_path(spot.path) || is_code_path(fs::path(path).lexically_normal().native()) ||
                    (S_ISREG(spot.mode) && (spot.mode & 0111) != 0);
  return spot;
}

Place Disk::place_of(const Spot& spot) const {
  Place place = roots_.place(spot.path, {.follow = false});
  if (place.path != spot.path) throw Error(cat(spot.path, " has moved. Call again."));
  return place;
}

Fd Disk::open_folder(const Spot& spot) const { return place_of(spot).open(O_RDONLY | O_DIRECTORY); }

Disk::Folder Disk::folder_of(const Spot& spot) const {
  return {spot.folder(), target.is_local() ? std::move(place_of(spot).folder) : Fd()};
}

Exec::Reply Disk::run_in(const Folder& folder, Command command) const {
  // A job may start only after the descriptor has been closed. The script's own check holds either way.
  const std::string way_in = command.pace == Pace::detached ? folder.path : folder.way_in();
  command.prepend_script(kEnter, {way_in, folder.path});
  return target.run(command);
}

Exec::Reply Disk::beside(const Spot& spot, Command command) const {
  command.prepend_script("", {"./" + spot.name()});
  try {
    return run_in(folder_of(spot), std::move(command));
  } catch (const Error& error) {
    throw Error(replace_all(error.what(), "/proc/self/fd/3", spot.path));  // Scripts reach the file by this name.
  }
}

Exec::Reply Disk::inside(const Spot& spot, Command command) const {
  return run_in({spot.path, target.is_local() ? open_folder(spot) : Fd()}, std::move(command));
}

Exec::Reply Disk::between(const Spot& from, const Spot& to, Command command) const {
  // The shell stays in the target's folder, and a subshell works in the source's.
  command.argv[kScriptText] =
      cat(R"sh(( enter "$1" "$2"; set -- "./$3" "/proc/$$/cwd/$4"; )sh", command.argv[kScriptText], "\n); exit");
  const Folder source = folder_of(from);
  command.prepend_script("", {source.way_in(), source.path, from.name(), to.name()});
  return run_in(folder_of(to), std::move(command));
}

std::string Disk::read(const Spot& file, int64_t offset, int64_t length) const {
  if (!target.is_local()) {
    const Exec::Reply reply = beside(file, script("read " + file.path, kRead, {cat(offset), cat(length)}));
    if (!reply.err.empty()) throw Error(cat("Cannot read ", file.path, ": ", trim(reply.err)));
    if (auto bytes = decode_base64(reply.out, "\n")) return std::move(*bytes);
    throw Error("The file arrived garbled. Check that the account's start-up files print nothing.");
  }
  const Fd opened = place_of(file).open(O_RDONLY);
  std::string bytes(length, '\0');
  size_t size = 0;
  for (ssize_t got = 1; got > 0 && size < bytes.size(); size += got) {
    got = pread(opened.get(), &bytes[size], bytes.size() - size, offset + static_cast<int64_t>(size));
    if (got < 0) throw system_failure(cat("Cannot read ", file.path));
  }
  bytes.resize(size);
  return bytes;
}

void Disk::write(const Spot& file, const std::string& bytes, const MaybeText& expected_bytes) const {
  if (!target.is_local()) {
    const Command command = make_replacement_command({"write " + file.path, bytes, expected_bytes});
    return throw_on_conflict(beside(file, command), file.path);
  }
  const Place place = place_of(file);
  AtomicFile replacement(place, expected_bytes.has_value());
  replacement.write(bytes);
  replacement.commit_if_unchanged(expected_bytes);
}

void Disk::make_folder(const std::string& path, const char* mode) const {
  const Spot spot = locate(path, Links::keep);
  if (spot.is_folder()) return;
  if (spot.vacant().path != spot.root) make_folder(spot.folder());
  beside(spot, script("mkdir " + spot.path, R"(mkdir ${2:+-m "$2"} -- "$1" || [ -d "$1" ])", {mode}));
}

}  // namespace toolhost::host
