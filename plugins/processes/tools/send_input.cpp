#include <toolhost/credentials.hpp>
#include <toolhost/strings.hpp>

#include "jobs/control.hpp"
#include "tools/output.hpp"
#include "tools/tools.hpp"

namespace toolhost::processes {
namespace {

/// Output that pauses this long is taken to be the whole answer.
constexpr milliseconds kEndOfAnswer{250};

struct Typing {
  std::string process_id;
  std::optional<std::string> text;
  bool enter = true;
  std::vector<std::string> keys;
  std::optional<uint16_t> rows;
  std::optional<uint16_t> columns;
  std::string cursor;
  std::string wait_for;
  std::optional<double> wait_seconds;
};

std::string bytes_of_key(std::string_view key) {
  static const std::map<std::string, std::string> named{
      {"enter", "\r"},    {"tab", "\t"},       {"escape", "\x1b"}, {"backspace", "\x7f"}, {"up", "\x1b[A"},
      {"down", "\x1b[B"}, {"right", "\x1b[C"}, {"left", "\x1b[D"}, {"home", "\x1b[H"},    {"end", "\x1b[F"}};
  static const RE2 control(R"((?:ctrl[-+]|\^)([a-z\[\\\]]))");
  const std::string name = lower_case(trim(key));
  if (char letter = 0; RE2::FullMatch(name, control, &letter)) return {static_cast<char>(letter & 0x1f)};
  if (const auto found = named.find(name); found != named.end()) return found->second;
  std::vector<std::string> names;
  for (const auto& [known, bytes] : named) names.push_back(known);
  throw Error(cat("keys: there is no key \"", abridge(key, 40), "\". Use ctrl-a to ctrl-z, ", join(names, ", "), "."));
}

void type(const Job& job, const Typing& in) {
  if (!in.text && in.keys.empty() && !in.rows && !in.columns) throw Error("Give text, keys, or a new size.");
  Input input{.rows = in.rows, .columns = in.columns};
  std::string bytes = in.text.value_or("");
  const char enter = job.record.pty ? '\r' : '\n';
  if (in.text && in.enter && !bytes.ends_with('\n')) bytes += enter;
  for (const std::string& name : in.keys) {
    // On a pipe, we do what a terminal would do for these keys.
    const std::string key = bytes_of_key(name);
    if (!job.record.pty && key == "\x03") {
      input.interrupt = true;
    } else if (!job.record.pty && key == "\x04") {
      input.close = true;
    } else {
      bytes += key == "\r" ? std::string{enter} : key;
    }
  }
  send_to_job(job, input, bytes);
}

/// Waits for a line that matches, other than a terminal's echo of `typed`. False if none comes.
bool await_match(Job& job, Query query, std::string_view typed, Patience& patience, const Mask& mask) {
  const std::string matching = job.record.pty ? query.pattern->matching_lines(typed) : "";
  std::vector<std::string_view> echoes = split(matching, '\n');
  for (Watch watch(job, Kind::watch_output);;) {
    const Page page = read_page(job, query, mask);
    if (page.logs.empty()) {
      query.from = page.next;
    } else {
      const std::string_view line = split(page.logs, '\n').back();
      const auto echo = std::ranges::find_if(echoes, [&](std::string_view text) { return line.ends_with(text); });
      if (echo != echoes.end()) {
        echoes.erase(echo);
        query.from = page.next;
        continue;
      }
      const auto is_half_echoed = [&](std::string_view text) { return text.starts_with(line); };
      if (std::ranges::none_of(echoes, is_half_echoed)) return true;
    }
    if (job.state.over() || !watch.wait(patience)) return false;
  }
}

/// The job's output from `query.from` on, without the heading of its first stream.
std::string read_output(Job& job, const Query& query, const Mask& mask) {
  return std::string(cut(read_page(job, query, mask).logs, '\n').second);
}

/// Whether the last line of either stream looks like a request for a secret.
bool is_at_password_prompt(Job& job, const Mask& mask) {
  static const RE2 prompt(R"((?im)pass(word|phrase|code|wort)|\b(pin|otp|token|secret|key)\b|[:：]\s*$)");
  return RE2::PartialMatch(read_output(job, {.last = true, .lines = 1}, mask), prompt);
}

/// Whether the terminal has echoed each line of `text`, starting at the log offsets `from`.
bool was_echoed(Job& job, const Offsets& from, std::string_view text, const Mask& mask) {
  const std::string output = read_output(job, {.from = from}, mask);
  const std::vector<std::string> lines = toolhost::split(text, "\r\n");
  return lines.empty() || (output.starts_with(lines.front()) &&
                           std::ranges::all_of(lines, [&](const std::string& line) { return contains(output, line); }));
}

std::string describe_input(const Job& job, const Typing& in, const std::optional<std::string>& text) {
  const JsonText typed =
      json_object({{"text", text}, {"enter", in.enter}, {"keys", in.keys}, {"rows", in.rows}, {"columns", in.columns}});
  return cat("type into '", job.id, "': ", typed.str());
}

Output send_input(Context& context, const Typing& in, const Call& call) {
  const CallerInfo caller = call.caller();
  Job job = context.jobs.get(in.process_id, caller);
  std::optional<Pattern> pattern;
  if (!in.wait_for.empty()) pattern.emplace("wait_for", awaited_expression(in.wait_for));
  const Offsets before = log_ends(job);
  const Offsets shown_from = in.cursor.empty() ? before : job.offsets_in(in.cursor);
  const bool may_audit_text = in.text && !is_at_password_prompt(job, context.mask);
  type(job, in);

  Patience patience(call);
  patience.at_most(in.wait_seconds.value_or(pattern ? 30 : 1)).within_time_of(caller);
  const Query answer{.from = before, .lines = 1, .pattern = pattern ? &*pattern : nullptr};
  const bool in_vain = pattern && !await_match(job, answer, in.text.value_or(""), patience, context.mask);
  if (!pattern) {
    await_page(job, answer, patience, context.mask);
    for (Watch watch(job, Kind::watch_output); watch.wait(patience, kEndOfAnswer);) {
    }
  }
  if (may_audit_text && (!job.record.pty || was_echoed(job, before, *in.text, context.mask)))
    set_work_result(call, {.command = describe_input(job, in, mask_credentials(context.mask(*in.text, false)))});
  Page page = read_page(job, {.from = shown_from}, context.mask);
  Output output = Output::of(job, std::move(page));
  if (in_vain && !output.note) output.note = "No line has matched wait_for.";
  return output;
}

Preview preview(Context& context, const Typing& in, const Call& call) {
  const CallerInfo caller = call.caller();
  const Job job = context.jobs.get(in.process_id, caller);
  // The text may be a password, so it is only in the details, which an approver sees and the audit log does not keep.
  return {.command = describe_input(job, in, in.text.transform([](const auto&) { return std::string("[masked]"); })),
          .target = job.record.machine,
          .details = cat(in.text ? cat("text: ", JsonText(*in.text).str(), '\n') : "",
                         "process: ", JsonText(job.record.command).str(), '\n',
                         describe_surroundings(job.record.directory, {}), "\nstarted by: ", job.record.caller),
          .already_approved = job.record.from_run && job.record.caller == caller.id};
}

}  // namespace

void declare_send_input(Plugin& plugin, Context& context) {
  const Fields<Typing> fields{
      arg(&Typing::process_id, "process_id", "The id that run gave"),
      arg(&Typing::text, "text", "What to type"),
      arg(&Typing::enter, "enter", "Press Enter after the text, unless it ends in a newline").optional(),
      arg(&Typing::keys, "keys",
          "Pressed after the text: ctrl-c (interrupt), ctrl-d (end of input), other ctrl- letters, enter, tab, "
          "escape, backspace, up, down, left, right, home, end")
          .optional(),
      arg(&Typing::rows, "rows", "The terminal's new height").range(1, 1000),
      arg(&Typing::columns, "columns", "The terminal's new width").range(1, 1000),
      arg(&Typing::cursor, "cursor", "Return output from here on, and not only the answer").optional(),
      arg(&Typing::wait_for, "wait_for", "Wait for a line that matches this regular expression, such as the prompt")
          .optional(),
      arg(&Typing::wait_seconds, "wait_seconds", "The longest wait: 30 with wait_for, otherwise 1")
          .range(0, kLongestWaitSeconds)};
  const JsonText declaration = json_object(
      {{"name", "send_input"},
       {"title", "Type into a process"},
       {"description",
        "Types text and keys into a process that run started, and returns what it prints in answer. A REPL or a "
        "password prompt needs a terminal: start it with pty."},
       {"input_schema", fields.schema()},
       {"output_schema", Codec<Output>::schema()},
       {"effect", to_json(Effect::destructive)},
       {"rank", kJobToolRank - 1},
       {"unaudited_arguments", json_array({"text"})}});
  make_offer(plugin.host(), TH_KIND_TOOL, declaration,
             typed_handler(fields, [&context](const Typing& in, Call& call) { return send_input(context, in, call); }),
             typed_handler(fields, [&context](const Typing& in, Call& call) { return preview(context, in, call); }));
}

}  // namespace toolhost::processes
