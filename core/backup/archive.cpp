#include "core/backup/archive.hpp"

#include <unistd.h>

#include <toolhost/fields.hpp>
#include <toolhost/scratch.hpp>

#include "core/base/files.hpp"
#include "core/base/process.hpp"
#include "core/loader/library.hpp"

namespace toolhost::backup {
namespace {

/// The helper gets `archive` as its descriptor 3. Returns its standard output.
std::string run_helper(std::vector<std::string> arguments, int archive, const std::string& directory) {
  const Signals& signals = Signals::caught();
  const Fd output = memory_file();
  const Fd errors = memory_file();
  arguments.insert(arguments.begin(), shipped_plugins_folder() + "/toolhost-backup-helper");
  ProcessGroup helper(
      {.argv = arguments, .directory = directory, .descriptors = {-1, output.get(), errors.get(), archive}});
  if (wait_readable({helper.exit_fd(), signals.stop.fd(), signals.hangup.fd()}) != helper.exit_fd())
    throw Error("Interrupted by a signal.");
  if (helper.end() == 0) return read_from_start(output.get(), SIZE_MAX, "the helper's output");
  const std::string message(trim(read_from_start(errors.get(), SIZE_MAX, "the helper's error output")));
  throw Error(message.empty() ? cat(arguments.front(), " was killed.") : message);
}

}  // namespace

PackReport pack_archive(int output, const std::vector<ArchiveEntry>& entries) {
  std::vector<std::string> arguments{"pack"};
  for (const auto& [name, path] : entries) arguments.insert(arguments.end(), {name, path});
  const JsonDocument report(run_helper(std::move(arguments), output, "/"));
  return {from_json<std::vector<std::string>>(report["read_errors"]),
          from_json<std::vector<std::string>>(report["changed_paths"])};
}

void unpack_archive(int input, const std::string& directory, const std::vector<std::string>& names) {
  if (lseek(input, 0, SEEK_SET) != 0) throw Error("It is not a regular file. Save it to one first.");
  std::vector<std::string> arguments{"unpack"};
  arguments.insert(arguments.end(), names.begin(), names.end());
  run_helper(std::move(arguments), input, directory);
}

}  // namespace toolhost::backup
