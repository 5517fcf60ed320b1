#include <atomic>

#include "files/transfer.hpp"
#include "tools/tools.hpp"

namespace toolhost::ssh {
namespace {

constexpr auto kReportInterval = 250ms;
constexpr auto kLogInterval = 5s;

struct TransferInput {
  std::string machine;
  std::string local_path;
  std::string remote_path;
  bool overwrite = false;

  static Fields<TransferInput> fields() {
    return {arg(&TransferInput::machine, "machine", "The machine's name or id"),
            arg(&TransferInput::local_path, "local_path", "The file here, within toolhost's roots"),
            arg(&TransferInput::remote_path, "remote_path", "The file there, within the machine's roots"),
            arg(&TransferInput::overwrite, "overwrite", "Replace the destination if it exists, and keep its mode")
                .optional()};
  }
};

struct Copied {
  std::string local_path{};
  std::string remote_path{};
  uint64_t bytes = 0;
  int64_t duration_ms = 0;
  std::optional<std::string> process_id{};
  std::optional<std::string> note{};

  static Fields<Copied> fields() {
    return {arg(&Copied::local_path, "local_path", "The file here"),
            arg(&Copied::remote_path, "remote_path", "The file there"),
            arg(&Copied::bytes, "bytes", "How much has been copied"),
            arg(&Copied::duration_ms, "duration_ms", "How long that took, in milliseconds"),
            arg(&Copied::process_id, "process_id", "The job that goes on copying, if the call's time ran out"),
            arg(&Copied::note, "note", "What to know or do next")};
  }
};

/// A transfer on a thread of its own. The call watches it, and hands it to a job when its time runs out.
struct Watched {
  Link link;
  std::atomic<uint64_t> bytes = 0;
  std::atomic<bool> cancelled = false;
  std::atomic<bool> is_job = false;

  std::string carry_out(Transfer& transfer) {
    std::string problem;
    try {
      bytes = transfer.run([&](uint64_t done) { report(done, transfer.size()); });
    } catch (const Error& error) {
      problem = cat("The file was not copied. ", error.what());
    }
    // If the call has not made it a job by now, it never will.
    if (!is_job.exchange(true) || !attach()) return problem;
    link.remark(problem.empty() ? cat("Copied all ", bytes.load(), " bytes.") : problem);
    link.end({problem.empty() ? 0 : 1});
    return problem;
  }

 private:
  bool attach() { return link.fd() >= 0 || (!cancelled && link.accept(10s)); }

  void report(uint64_t done, uint64_t size) {
    bytes = done;
    const Clock::time_point now = Clock::now();
    if (now - looked_at_ < 20ms) return;
    looked_at_ = now;
    if (is_job && !attach()) cancelled = true;
    if (cancelled || wait_readable({link.fd()}, 0ms) >= 0) throw Error("It was stopped.");
    if (link.fd() < 0 || now - logged_at_ < kLogInterval) return;
    logged_at_ = now;
    link.remark(cat(done, " of ", size, " bytes"));
  }

  Clock::time_point looked_at_, logged_at_;
};

bool is_confined(const Call& call) { return call.caller().interface != Interface::cli; }

Preview preview(Context& context, const TransferInput& in, const Call& call, bool upload) {
  const std::shared_ptr<const Roster> roster = context.book.roster();
  const Record& record = roster->get(in.machine);
  const std::string here = Roots(context.paths, call).place(in.local_path).path;
  if (is_confined(call) && record.roots.empty()) {
    throw Error(cat(record.name, " has no roots, so no file on it is within reach. Set `roots` with update_machine."));
  }
  const std::string there = cat(record.name, ':', in.remote_path);
  return {.command = upload ? cat("Upload ", here, " to ", there) : cat("Download ", there, " to ", here),
          .target = context.target(*roster, record),
          .details = in.overwrite ? "It replaces what is there." : ""};
}

Copied copy(Context& context, const TransferInput& in, const Call& call, bool upload) {
  const Clock::time_point start = Clock::now();
  const auto patience = call.caller().time_to_wait();
  const auto hand_over_at = patience ? start + *patience : Clock::time_point::max();

  const std::shared_ptr<const Roster> roster = context.book.roster();
  const Record& record = roster->get(in.machine);
  auto transfer = std::make_shared<Transfer>(
      *context.pool, context.endpoint(*roster, record), record, Roots(context.paths, call).place(in.local_path),
      Transfer::Order{upload, in.remote_path, in.overwrite, is_confined(call)}, call.cancel_fd());
  Copied copied{.local_path = transfer->local_path(), .remote_path = transfer->remote_path()};
  const auto size = static_cast<double>(transfer->size());

  const auto watched = std::make_shared<Watched>();
  const std::string task = watched->link.name();
  context.errands.start(task, [watched, transfer = std::move(transfer)] { return watched->carry_out(*transfer); });
  std::optional<std::string> problem;
  while (!(problem = context.errands.outcome(task, kReportInterval))) {
    if (call.cancelled()) watched->cancelled = true;
    if (const uint64_t bytes = watched->bytes; bytes > std::exchange(copied.bytes, bytes)) {
      call.progress(static_cast<double>(bytes), size, cat(bytes >> 20U, " MB copied"));
    }
    if (Clock::now() < hand_over_at || watched->cancelled || watched->is_job.exchange(true)) continue;
    const Exec::Reply job = context.exec({.argv = {context.program("toolhost-ssh-link"), task},
                                          .background = Exec::Background::at_once,
                                          .label = cat(upload ? "upload " : "download ", in.remote_path)},
                                         call);
    copied.process_id = job.process_id;
    copied.note = "It goes on in the background. Follow it with read, or end it with kill.";
    break;
  }
  if (problem && !problem->empty()) throw Error(*problem);
  copied.bytes = watched->bytes;
  copied.duration_ms = std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - start).count();
  return copied;
}

}  // namespace

void declare_transfers(Plugin& plugin, Context& context) {
  for (const bool upload : {true, false}) {
    plugin
        .tool<TransferInput>(
            upload ? "upload_file" : "download_file",
            cat("Copies one file ", upload ? "to" : "from",
                " an SSH machine, over SFTP. The destination changes only once the whole file has arrived."))
        .title(upload ? "Upload a file" : "Download a file")
        .destructive()  // The file may be a dotfile or a program, which amounts to a shell.
        .rank(kEverydayRank)
        .preview([&context, upload](const TransferInput& in, Call& call) { return preview(context, in, call, upload); })
        .run([&context, upload](const TransferInput& in, Call& call) { return copy(context, in, call, upload); });
  }
}

}  // namespace toolhost::ssh
