#pragma once

#include <cstdint>
#include <string>

#include "common/log_files.hpp"
#include "text/pattern.hpp"
#include "text/render.hpp"

namespace toolhost::processes {

/// A log, and how its end is to be taken.
struct Source {
  const LogReader& log;
  const Mask& mask;
  bool growing = false;     // What is still half written waits for the next page.
  bool unfinished = false;  // It may stop inside a secret.
};

struct PageLimits {
  size_t lines = 0;
  size_t room = 0;                   // In bytes of JSON.
  const Pattern* pattern = nullptr;  // Only the lines that match it count.
  bool finish_match = false;         // The rest of a line whose start matched, before the page, counts too.
};

struct StreamPage {
  std::string text{};    // With a marker line at each gap. Empty if the page has no line of the log.
  uint64_t next = 0;     // The offset of the first byte that is newer than this page.
  uint64_t skipped = 0;  // The total size of the gaps that the page crosses.
  bool cut = false;      // The page ends before the log does, or has fewer of the last lines than asked for.
};

/// The first lines from `from` on.
StreamPage first_lines(const Source& source, uint64_t from, const PageLimits& limits);
/// The last lines, but none from before `from`. The work depends on how many those are, not on the log's size.
StreamPage last_lines(const Source& source, uint64_t from, const PageLimits& limits);

/// The total size of the log's gaps, as a reader of all its pages would count it.
uint64_t count_skipped_bytes(const LogReader& log);

}  // namespace toolhost::processes
