// toolhost-backup-helper. The archive is its descriptor 3; core/backup/archive.hpp describes both commands.
//
//   pack NAME PATH...    prints a JSON report
//   unpack [NAME...]     extracts into the working directory
#include "core/backup/helper/pack.hpp"
#include "core/backup/helper/unpack.hpp"

namespace toolhost::backup {
namespace {

constexpr int kArchiveDescriptor = 3;

void run_command(std::string_view command, const std::vector<std::string>& arguments) {
  umask(S_IRWXG | S_IRWXO);
  if (command == "unpack") return ArchiveReader(kArchiveDescriptor).extract_entries(arguments);
  if (command != "pack" || arguments.size() % 2 != 0)
    throw Error("This program is run by `toolhost backup` and `toolhost restore`.");
  ArchiveWriter writer(kArchiveDescriptor);
  for (size_t index = 0; index < arguments.size(); index += 2)
    writer.add_top_level_entry(arguments[index], arguments[index + 1]);
  if (!write_all(STDOUT_FILENO, writer.finish().str())) throw system_failure("Cannot write the report");
}

}  // namespace
}  // namespace toolhost::backup

int main(int argc, char** argv) try {
  toolhost::backup::run_command(argc > 1 ? argv[1] : "", {argv + std::min(argc, 2), argv + argc});
  return 0;
} catch (const std::exception& error) {
  toolhost::write_all(STDERR_FILENO, toolhost::cat(error.what(), '\n'));
  return 1;
}
