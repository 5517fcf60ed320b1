#include "core/backup/move_journal.hpp"

#include <cstdio>
#include <ranges>
#include <toolhost/text.hpp>

#include "core/base/files.hpp"
#include "core/base/log.hpp"

namespace toolhost::backup {

MoveJournal::~MoveJournal() {
  for (const auto& [source, destination] : std::views::reverse(moves_)) {
    if (std::rename(destination.c_str(), source.c_str()) != 0)
      log(LogLevel::error, system_failure(cat("Cannot move ", destination, " back to ", source)).what());
  }
}

void MoveJournal::move_path(const std::string& source, const std::string& destination) {
  if (!path_exists(source)) return;
  if (!path_exists(parent_folder(destination))) make_private_folder(parent_folder(destination));
  if (std::rename(source.c_str(), destination.c_str()) != 0)
    throw system_failure(cat("Cannot move ", source, " to ", destination));
  moves_.emplace_back(source, destination);
}

}  // namespace toolhost::backup
