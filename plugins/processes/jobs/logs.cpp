#include "jobs/logs.hpp"

#include "jobs/control.hpp"
#include "text/pager.hpp"

namespace toolhost::processes {

Page read_page(Job& job, const Query& query, const Mask& mask) {
  job.refresh();
  const std::array logs{LogReader(job.folder, kStreams[0]), LogReader(job.folder, kStreams[1])};
  if (query.from[0] > logs[0].end() || query.from[1] > logs[1].end()) {
    throw Error(cat("The cursor is past the end of the log of '", job.id, "'. Leave it out for the last lines."));
  }
  // Stderr goes first, and leaves stdout up to half of the room. A byte takes at most three in a reply.
  const uint64_t stdout_needs = query.streams[0] ? 3 * (logs[0].end() - query.from[0]) : 0;
  PageLimits limits{query.lines, query.room - std::min<uint64_t>(stdout_needs, query.room / 2), query.pattern,
                    query.finish_match};

  Page page;
  for (const size_t stream : {1, 0}) {
    page.next[stream] = query.last ? logs[stream].end() : query.from[stream];
    if (!query.streams[stream]) continue;
    const auto read = query.last ? last_lines : first_lines;
    const Source source{logs[stream], mask, !job.state.over(), job.state.output_unfinished() || job.lost};
    const StreamPage part = read(source, query.from[stream], limits);
    page.next[stream] = part.next;
    page.skipped += part.skipped;
    page.cut = page.cut || part.cut;
    limits.room = query.room - std::min(query.room, json_size(part.text));
    if (part.text.empty()) continue;
    const bool needs_break = !page.logs.empty() && !part.text.ends_with('\n');
    page.logs = cat("==> ", job.id, ' ', kStreams[stream], " <==\n", part.text, needs_break ? "\n" : "", page.logs);
  }
  return page;
}

Page await_page(Job& job, Query query, Patience& patience, const Mask& mask) {
  Watch watch(job, Kind::watch_output);
  for (uint64_t skipped = 0;;) {
    Page page = read_page(job, query, mask);
    page.skipped = skipped += page.skipped;
    if (!page.logs.empty() || job.state.over() || !watch.wait(patience)) return page;
    query.from = page.next;
    query.last = false;
  }
}

uint64_t count_skipped_bytes(const Job& job) {
  return count_skipped_bytes(LogReader(job.folder, kStreams[0])) +
         count_skipped_bytes(LogReader(job.folder, kStreams[1]));
}

std::string describe_gaps(uint64_t skipped_bytes) {
  return cat(skipped_bytes, " bytes of the output can be neither read nor searched, as the log reached its size limit ",
             "(log_mb_per_job or log_mb_total under [plugins.processes]).");
}

Offsets log_ends(const Job& job) {
  return {LogReader(job.folder, kStreams[0]).end(), LogReader(job.folder, kStreams[1]).end()};
}

}  // namespace toolhost::processes
