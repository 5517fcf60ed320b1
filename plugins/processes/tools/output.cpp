#include "tools/output.hpp"

namespace toolhost::processes {

Output Output::of(const Job& job, Page page) {
  Output output{.process_id = job.id,
                .logs = std::move(page.logs),
                .cursor = job.cursor_at(page.next),
                .status = job.state.status,
                .exit_code = job.state.exit_code,
                .signal = job.state.signal,
                .note = job.trouble()};
  if (page.cut) output.truncated = true;
  if (page.skipped > 0) {
    output.skipped_bytes = page.skipped;
    output.note = cat(output.note.value_or(""), output.note ? " " : "", describe_gaps(page.skipped));
  }
  return output;
}

Fields<Output> Output::fields() {
  return {arg(&Output::process_id, "process_id", "The process"),
          arg(&Output::logs, "logs", "Each stream that has text, under a heading"),
          arg(&Output::cursor, "cursor", "Give this to read for what comes next"),
          arg(&Output::status, "status", "How the process is doing now"),
          arg(&Output::exit_code, "exit_code", "Once it has ended"),
          arg(&Output::signal, "signal", "The signal that ended it"),
          arg(&Output::truncated, "truncated",
              R"(Not all fitted. After a cursor, read on with the new one; otherwise read from the cursor "start")"),
          arg(&Output::skipped_bytes, "skipped_bytes",
              "Output within the range read or searched that the log's size limit has dropped"),
          arg(&Output::note, "note", "What went wrong around the process")};
}

}  // namespace toolhost::processes
