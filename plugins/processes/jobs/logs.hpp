// A job's output as pages of text.
#pragma once

#include <array>
#include <string>

#include "commands/patience.hpp"
#include "jobs/job.hpp"
#include "text/pattern.hpp"
#include "text/render.hpp"

namespace toolhost::processes {

struct Query {
  Offsets from{};
  bool last = false;    // The last lines after `from`, in place of the first.
  size_t lines = 1000;  // Of each stream.
  std::array<bool, 2> streams{true, true};
  const Pattern* pattern = nullptr;
  bool finish_match = false;  // See PageLimits.
  size_t room = 28000;
};

struct Page {
  std::string logs;  // Each stream that has any text, under a heading.
  Offsets next{};
  uint64_t skipped = 0;
  bool cut = false;
};

/// Refreshes the job first, so that a page of one that is over is known to be its last.
Page read_page(Job& job, const Query& query, const Mask& mask);

/// Like read_page, but waits for text until the job is over or the time is up.
Page await_page(Job& job, Query query, Patience& patience, const Mask& mask);

/// The total size of the gaps in the job's two logs.
uint64_t count_skipped_bytes(const Job& job);
/// A sentence for the note of a reply that crosses gaps of `skipped_bytes` in total.
std::string describe_gaps(uint64_t skipped_bytes);

/// Where the job's logs end now.
Offsets log_ends(const Job& job);

}  // namespace toolhost::processes
