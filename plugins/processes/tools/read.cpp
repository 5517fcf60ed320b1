#include "tools/output.hpp"
#include "tools/tools.hpp"

namespace toolhost::processes {
namespace {

enum class Stream : uint8_t { both, out, err };
constexpr auto enum_names(Stream /*tag*/) { return std::array{"both", "stdout", "stderr"}; }

struct Reading {
  std::string process_id;
  size_t lines = 1000;
  std::string cursor;
  Stream stream = Stream::both;
  std::string pattern;
  double wait_seconds = 0;
};

Output read(Context& context, const Reading& in, const Call& call) {
  const CallerInfo caller = call.caller();
  Job job = context.jobs.get(in.process_id, caller);
  std::optional<Pattern> pattern;
  if (!in.pattern.empty()) pattern.emplace("pattern", in.pattern);
  const Query query{.from = in.cursor.empty() ? Offsets{} : job.offsets_in(in.cursor),
                    .last = in.cursor.empty(),
                    .lines = in.lines,
                    .streams = {in.stream != Stream::err, in.stream != Stream::out},
                    .pattern = pattern ? &*pattern : nullptr,
                    .finish_match = true};
  Patience patience(call);
  patience.at_most(in.wait_seconds).within_time_of(caller);
  Page page =
      in.wait_seconds > 0 ? await_page(job, query, patience, context.mask) : read_page(job, query, context.mask);
  return Output::of(job, std::move(page));
}

}  // namespace

void declare_read(Plugin& plugin, Context& context) {
  plugin
      .tool(
          "read",
          "Reads the output of a process, running or ended, as plain text: the last lines or, with the cursor from an "
          "earlier reply, only what is new.",
          arg(&Reading::process_id, "process_id", "The process"),
          arg(&Reading::lines, "lines", "The most lines of each stream").range(1, 1e9).optional(),
          arg(&Reading::cursor, "cursor", R"(From an earlier reply, or "start" for the beginning)").optional(),
          arg(&Reading::stream, "stream", "Which output to read").optional(),
          arg(&Reading::pattern, "pattern", "Only lines that match this regular expression; (?i) ignores case")
              .optional(),
          arg(&Reading::wait_seconds, "wait_seconds", "If there is nothing to return, wait up to this long for it")
              .range(0, kLongestWaitSeconds)
              .optional())
      .title("Read a process's output")
      .read_only()
      .role(Role::operator_)
      .own_work()
      .rank(kJobToolRank)
      .run([&context](const Reading& in, Call& call) { return read(context, in, call); });
}

}  // namespace toolhost::processes
