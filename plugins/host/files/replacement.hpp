// Read, modify, write through a shell: on another machine, or as another user. AtomicFile does the same in this
// process.
#pragma once

#include <toolhost/atomic_file.hpp>

#include "system/target.hpp"

namespace toolhost::host {

/// Defines `print_file PATH`, which prints one line for parse_printed_file().
inline constexpr const char* kPrintFileFunction = R"sh(
print_file() { if [ -e "$1" ]; then printf +; base64 -w 0 -- "$1" || exit; fi; echo; }
)sh";
/// The file's exact bytes. Absent if it does not exist.
MaybeText parse_printed_file(std::string_view line);

/// Defines `lock_descriptor FD`, `has_digest PATH DIGEST` and `exit_modified`, whose exit codes throw_on_conflict()
/// reads.
std::string get_conflict_functions();
/// SHA-256, as `has_digest` takes it. That treats a missing file as empty.
std::string get_content_digest(std::string_view bytes);
/// For Command::fine.
std::vector<int> get_conflict_exit_codes();
/// Throws WriteConflict if the exit code in `reply` is one of those.
void throw_on_conflict(const Exec::Reply& reply, std::string_view path);

struct Replacement {
  std::string label;
  std::string_view content;
  std::optional<std::string_view> expected_content;  // Absent if the file must not exist yet.
  bool must_keep_owner = true;                       // If false, the owner and group are kept where that is allowed.
};
/// A script that works as AtomicFile::commit_if_unchanged() does. The caller makes it start in the file's directory,
/// and inserts "./NAME" as $1.
Command make_replacement_command(const Replacement& replacement);

}  // namespace toolhost::host
