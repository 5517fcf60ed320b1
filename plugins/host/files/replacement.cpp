#include "files/replacement.hpp"

#include <sodium/crypto_hash_sha256.h>

#include <toolhost/base64.hpp>
#include <toolhost/bytes.hpp>

namespace toolhost::host {
namespace {

/// In the order of WriteConflict::Cause.
constexpr std::array kConflictExitCodes{101, 102, 103};

/// NFS rejects an exclusive lock on a read-only descriptor of a file, but not of a directory.
constexpr const char* kConflictFunctions = R"sh(
exit_modified() { exit $modified_code; }
lock_descriptor() {
  command -v flock >/dev/null || { echo 'flock is missing. Install the package util-linux.' >&2; exit 1; }
  flock -w $lock_seconds -E $locked_code "$1" 2>/dev/null && return
  [ $? != $locked_code ] || exit $locked_code
  [ -d /proc/self/fd/6 ] || exec 6<.
  flock -w $lock_seconds -E $locked_code 6 || exit
}
has_digest() { [ "$({ [ ! -e "$1" ] || cat -- "$1"; } | sha256sum)" = "$2  -" ]; }
)sh";

/// The kernel denies a read lease (fcntl 1024) with EAGAIN while any user's process has the inode open for writing. NFS
/// and SMB deny it anyway. Without a lease, /proc shows the processes of this account.
constexpr const char* kWriterFunctions = R"sh(
has_writer() {
  case $(stat -fc %T .) in nfs* | cifs | smb*) ;; *)
    case $(perl -e '$SIG{IO} = "IGNORE"; print fcntl(STDIN, 1024, 0) && fcntl(STDIN, 1024, 2) ? "none" : $! + 0' \
      <&"$1" 2>/dev/null) in none) return 1 ;; 11) return 0 ;; esac
  esac
  for link in $(find /proc/[0-9]*/fd -maxdepth 1 -perm -200 -lname '/*' 2>/dev/null); do
    if [ "$link" -ef "/proc/self/fd/$1" ]; then return 0; fi
  done
  return 1
}
wait_for_writers() {
  waited_ms=0
  while has_writer "$1"; do
    [ $waited_ms -lt "$2" ] || return 1
    sleep 0.05; waited_ms=$((waited_ms + 50))
  done
}
wait_after_recent_write() {
  set -- $(stat -Lc '%y=%z' "$1" | tr -d ' ') $(stat -Lc %.3Y "$1" | tr -d .) $(date +%s%3N)
  if [ "${1%=*}" = "${1#*=}" ] && [ $(($3 - $2)) -lt $idle_ms ]; then sleep "${idle_ms}e-3"; fi
}
append_tail() { [ "$(stat -Lc %s "$1")" -le "$2" ] || tail -c "+$(($2 + 1))" "$1" >>"$3"; }
)sh";

/// Each inode is reached through a descriptor, so that no symbolic link redirects a step. A hard link keeps the old
/// inode restorable until it is certain that no process opened it between the last check and the rename.
constexpr const char* kReplaceScript = R"sh(
file=$1 temporary=$2 size=$3 old_digest=$4 old_size=$5 must_keep_owner=$6 new=/proc/self/fd/3 old=/proc/self/fd/4
set -eC; [ -z "$old_digest" ] || umask 077
exec 3>"$temporary"; trap 'rm -f -- "$temporary" "$temporary.old"' EXIT
get_old_status() { stat -Lc '%s %y %a %u %g' $old; }
if [ -n "$old_digest" ]; then
  [ -f "$file" ] || exit_modified
  exec 4<"$file"; [ "$(stat -c %d:%i -- "$file")" = "$(stat -Lc %d:%i $old)" ] || exit_modified
  [ -w $old ] || { echo "$file: Permission denied" >&2; exit 1; }
  old_status=$(get_old_status)
  [ -z "$must_keep_owner" ] || chown --reference=$old $new
  cp --attributes-only --preserve=all -- $old $new
fi
base64 -d >&3; touch $new; sync $new
[ "$(stat -Lc %s $new)" = "$size" ] || { echo 'Only a part of the text arrived.' >&2; exit 1; }
if [ -z "$old_digest" ]; then
  mv -nT -- "$temporary" "$file" || [ -e "$file" ] || exit
  [ ! -e "$temporary" ] || exit_modified
  exit 0
fi
exec 5<$new; exec 3<&5 5<&-

lock_descriptor 4; lock_descriptor 3
wait_after_recent_write $old
wait_for_writers 4 $idle_ms || exit $open_code
has_digest $old "$old_digest" || exit_modified
ln -PT -- "$file" "$temporary.old" 2>/dev/null || :
[ "$(get_old_status)" = "$old_status" ] && [ "$file" -ef $old ] || exit_modified
mv -fT -- "$temporary" "$file"

if wait_for_writers 4 $late_writer_ms; then
  [ "$(get_old_status)" != "$old_status" ] || exit 0
  if head -c "$old_size" $old | has_digest /dev/stdin "$old_digest"; then append_tail $old "$old_size" $new; exit 0; fi
fi
[ "$file" -ef $new ] && mv -fT -- "$temporary.old" "$file" ||
  { echo "$file was replaced while another process wrote to it. Check its content." >&2; exit 1; }
wait_for_writers 3 $late_writer_ms || :
append_tail $new "$size" $old
exit_modified
)sh";

}  // namespace

MaybeText parse_printed_file(std::string_view line) {
  if (trim(line).empty()) return {};
  if (auto bytes = decode_base64(line.substr(1), "\n"); bytes && line.starts_with('+')) return bytes;
  throw Error("The file arrived garbled. Check that the account's start-up files print nothing.");
}

std::string get_conflict_functions() {
  return cat("modified_code=", kConflictExitCodes[0], " open_code=", kConflictExitCodes[1],
             " locked_code=", kConflictExitCodes[2], " lock_seconds=", kReplacementLockTimeout.count(),
             kConflictFunctions);
}

std::string get_content_digest(std::string_view bytes) {
  std::string hash(crypto_hash_sha256_BYTES, '\0');
  crypto_hash_sha256(reinterpret_cast<unsigned char*>(hash.data()),
                     reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  return hex(hash);
}

std::vector<int> get_conflict_exit_codes() { return {kConflictExitCodes.begin(), kConflictExitCodes.end()}; }

void throw_on_conflict(const Exec::Reply& reply, std::string_view path) {
  for (size_t cause = 0; cause < kConflictExitCodes.size(); ++cause) {
    if (reply.exit_code == kConflictExitCodes.at(cause))
      throw WriteConflict(static_cast<WriteConflict::Cause>(cause), path);
  }
}

Command make_replacement_command(const Replacement& replacement) {
  const auto& expected = replacement.expected_content;
  Command command = script(replacement.label,
                           cat(get_conflict_functions(), "idle_ms=", kWriterIdleTime.count(),
                               " late_writer_ms=", kLateWriterTimeout.count(), kWriterFunctions, kReplaceScript),
                           {cat("./.toolhost-", random_hex(4)), cat(replacement.content.size()),
                            expected ? get_content_digest(*expected) : "", cat(expected.value_or("").size()),
                            replacement.must_keep_owner ? "yes" : ""});
  command.input = base64(replacement.content);  // A command's input is text.
  command.fine = get_conflict_exit_codes();
  return command;
}

}  // namespace toolhost::host
