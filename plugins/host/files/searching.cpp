// Tools that walk a folder: listing, searching, and finding what is large.
#include <re2/re2.h>

#include <algorithm>
#include <chrono>

#include "areas.hpp"
#include "files/disk.hpp"
#include "files/match_masking.hpp"
#include "files/scan.hpp"
#include "files/space.hpp"

namespace toolhost::host {
namespace {

struct SearchInput : Paged {
  std::string path, name, text;
  bool regex = false, ignore_case = false;
};

struct Largest : OnMachine {
  std::string path, by = "bytes";
  int depth = 4, limit = 20;
};

/// Follows the path in grep's lines. Whoever reads them as a job does not see it.
constexpr char kPathEnd = '\x0f';

constexpr size_t kShownLineBytes = 300;

constexpr const char* kJob = "The job that goes on, and will print the list, which is empty here";
constexpr const char* kNote = "What to know or do next";

struct Entry {
  static constexpr const char* kPlural = "entries";
  MaybeText name, path;
  std::string type;
  std::optional<int64_t> size;
  std::string mode, owner, modified;

  static Fields<Entry> fields() {
    return {arg(&Entry::name, "name", "From list_files"),
            arg(&Entry::path, "path", "From find_files"),
            arg(&Entry::type, "type", "file, folder, symbolic link or special"),
            arg(&Entry::size, "size", "Of a file, in bytes"),
            arg(&Entry::mode, "mode", "In octal"),
            arg(&Entry::owner, "owner", "Its user"),
            arg(&Entry::modified, "modified", "When, in UTC")};
  }
};

struct Line {
  static constexpr const char* kPlural = "matches";
  std::string path;
  int64_t line = 0;
  std::string text;

  static Fields<Line> fields() {
    return {arg(&Line::path, "path", "The file"), arg(&Line::line, "line", "Its number, from 1"),
            arg(&Line::text, "text", "Its first 300 bytes")};
  }
};

template <class Item>
struct Walked : Page<Item> {
  static constexpr bool kHasTotal = false;
  using Page<Item>::Page;
  std::string path;
  MaybeText process_id, note;

  static Fields<Walked> fields() {
    return Page<Item>::template fields_with<Walked>(
        Item::kPlural, {arg(&Walked::path, "path", "The folder's real path"),
                        arg(&Walked::process_id, "process_id", kJob), arg(&Walked::note, "note", kNote)});
  }
};

struct Usage {
  std::string path;
  std::optional<int64_t> bytes{}, files{};

  static Fields<Usage> fields() {
    return {arg(&Usage::path, "path", "A folder or file"),
            arg(&Usage::bytes, "bytes", "Its space on the disk, if counted by bytes"),
            arg(&Usage::files, "files", "Its files and folders, if counted by files")};
  }
};

struct Usages {
  std::string path;
  std::optional<int64_t> bytes{}, files{};
  std::vector<Usage> largest{};
  MaybeText process_id{}, note{};

  static Fields<Usages> fields() {
    return {arg(&Usages::path, "path", "The folder's real path"),
            arg(&Usages::bytes, "bytes", "Of the whole folder, if counted by bytes"),
            arg(&Usages::files, "files", "Of the whole folder, if counted by files"),
            arg(&Usages::largest, "largest", "The largest first"),
            arg(&Usages::process_id, "process_id", kJob),
            arg(&Usages::note, "note", kNote)};
  }
};

std::string glob_for(std::string_view path) {
  std::string pattern;
  for (const char byte : path) pattern += cat(contains("\\*?[", {&byte, 1}) ? "\\" : "", byte);
  return pattern;
}

std::string below(const Spot& folder, std::string_view path) {
  return cat(folder.path == "/" ? "" : folder.path, path.substr(1));
}

/// Ends a pipeline of entries that each end in a NUL, so that whoever reads it as a job sees one on each line.
constexpr const char* kAsLines = R"( | LC_ALL=C sed -z 's/%\(0A\|25\)/%25\1/g; s/\n/%0A/g' | tr '\0' '\n')";

Words entries_in(const std::string& lines) {
  Words entries = cells_of(lines, '\n');
  for (std::string& entry : entries) entry = replace_all(replace_all(entry, "%0A", "\n"), "%25", "%");
  return entries;
}

MaybeText note_on_gaps(bool some_unreadable) {
  return if_any(some_unreadable ? "Some of it could not be read by this account." : "");
}

/// `columns` says what each line that the job prints holds.
template <class Result>
Result as_job(Result result, const Exec::Reply& reply, std::string_view columns) {
  result.process_id = reply.process_id;
  result.note = cat("There is no answer yet. ", kJobNote, " Its lines give ", columns, '.');
  return result;
}

/// Sorted and cut to the page on the machine, so a folder of any size can be listed.
Walked<Entry> find_entries(const SearchInput& in, const Target& target, bool deep) {
  const Disk disk(target);
  const Spot folder = disk.locate(in.path).as_folder();
  Words arguments{cat(in.offset() + 1), cat(in.limit + 1), "-mindepth", "1"};
  arguments = arguments + (deep ? Words{"-name", kTrash, "-prune", "-o"} : Words{"-maxdepth", "1"});
  for (const std::string& own : folder.hidden) arguments = arguments + Words{"-path", glob_for(own), "-prune", "-o"};
  if (!in.name.empty()) {
    arguments = arguments +
                Words{"-iname", in.name.find_first_of("*?[") == std::string::npos ? cat('*', in.name, '*') : in.name};
  }
  constexpr const char* kFormat = R"( '%y\t%s\t%m\t%u\t%Ts\t%p\0')";
  constexpr const char* kPage = R"( | sort -z -t / -k 2 | tail -z -n "+$from" | head -z -n "$count")";
  // Describing is the slow part. A name in this very folder can be looked up again without passing a link.
  const std::string steps =
      deep ? cat(" -printf", kFormat, kPage)
           : cat(" -print0", kPage, R"( | xargs -0r sh -c 'find "$@" -maxdepth 0 -printf "$0"')", kFormat);
  const std::string text = cat(R"(from=$1 count=$2; shift 2; find . "$@")", steps, kAsLines);
  const Exec::Reply reply = disk.inside(folder, slow_script("find in " + folder.path, text, arguments));
  Walked<Entry> page(in);
  page.path = folder.path;
  if (!reply.exit_code) return as_job(page, reply, "type, size, mode, owner, time and path");

  const std::map<char, const char*> types{{'f', "file"}, {'d', "folder"}, {'l', "symbolic link"}};
  page.skip_to_start();
  for (const std::string& line : entries_in(reply.out)) {
    const Words cells = cells_of(line, '\t', 6);
    const std::string name = line.substr(line.find('/') + 1);
    page.add({if_any(deep ? "" : name), if_any(deep ? below(folder, "./" + name) : ""),
              types.contains(line[0]) ? types.at(line[0]) : "special",
              line[0] == 'f' ? std::optional(leading_number(cells[1])) : std::nullopt, cells[2], cells[3],
              utc_time(leading_number(cells[4]))});
  }
  page.note = note_on_gaps(contains(reply.err, "find: "));
  return page;
}

Walked<Entry> list_files(const SearchInput& in, const Target& target) { return find_entries(in, target, false); }

Walked<Entry> find_files(const SearchInput& in, const Target& target) { return find_entries(in, target, true); }

Found search_here(const SearchInput& in, const Disk& disk, const Spot& folder, const std::string& pattern,
                  size_t wanted) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::duration<double>(disk.target.seconds_left().value_or(1e9));
  const auto should_stop = [&] { return Clock::now() > deadline || disk.target.call().cancelled(); };
  return scan(disk.open_folder(folder).get(),
              {pattern, in.regex || in.ignore_case ? "" : in.text, in.name, folder.hidden, wanted, should_stop});
}

/// Lets ^ pass over a byte order mark, and $ over a carriage return, in RE2 and in grep alike.
std::string for_any_line_ends(const std::string& regex) {
  std::string result;
  for (const std::string& piece :
       captures(regex, R"((\\Q.*?(?:\\E|$)|\\[pP]\{[^}]*\}|\\.|\[\^?\]?(?:\\.|\[:\^?\w+:\]|[^\]])*\]|.))")) {
    if (piece == "^") {
      result += R"((?:^\x{FEFF}?))";
    } else {
      result += piece == "$" ? R"((?:\r?$))" : piece;
    }
  }
  return result;
}

Exec::Reply grep(const SearchInput& in, const Disk& disk, const Spot& folder, size_t wanted, Pace pace,
                 bool has_secrets) {
  // Lines from toolhost's own files are dropped there, before anything is counted.
  std::string text = cat(R"(grep -rnIZ -D skip "$@" . | sed 's/\x00/\x0f:/' | grep -avF -e "$hidden" | cut -b 1-)",
                         2 * kMatchBytes, R"( | head -n "$count")");
  if (const auto seconds_left = disk.target.seconds_left(); has_secrets && seconds_left) {
    // A job's log does not pass MatchMasker, so a search that may have become a job prints no text.
    const int text_seconds = pace == Pace::detached ? 0 : static_cast<int>(*seconds_left / 2);
    text = cat("deadline=$(($(date +%s) + ", text_seconds, ")); lines=$(", text, R"sh()
      [ "$(date +%s)" -lt $deadline ] || lines=$(printf %s "$lines" | LC_ALL=C sed 's/\(\x0f:[0-9]*\):.*/\1/')
      [ -z "$lines" ] || printf '%s\n' "$lines")sh");
  }
  text.insert(0, "count=$1 hidden=$2 LC_ALL=$3; shift 3; ");
  Words hidden{std::string(3, kPathEnd)};
  for (const std::string& own : folder.hidden) hidden = hidden + Words{own + '/', own + kPathEnd};
  // In a UTF-8 locale, grep takes a line in Latin-1 for binary.
  const bool needs_utf8 = in.regex || (in.ignore_case && !is_ascii(in.text));
  Words arguments{cat(wanted), join(hidden, "\n"), needs_utf8 ? "C.UTF-8" : "C", cat("--exclude-dir=", kTrash)};
  arguments = arguments + (in.regex ? Words{"-Pe", for_any_line_ends(in.text)} : Words{"-Fe", in.text});
  if (in.ignore_case) arguments.emplace_back("-i");
  if (!in.name.empty()) arguments.push_back("--include=" + in.name);
  Command command = script("search in " + folder.path, text, arguments);
  command.pace = pace;
  return disk.inside(folder, command);
}

Found found_by_grep(const Exec::Reply& reply) {
  if (reply.out.empty() && reply.err.starts_with("grep: ") && !reply.err.starts_with("grep: .")) throw Error(reply.err);

  Found found{{}, contains(reply.err, "Permission denied") ? 1U : 0U, reply.truncated};
  for (const std::string& line : cells_of(reply.out, '\n')) {
    const size_t end = line.find(kPathEnd);
    if (end == std::string::npos || !line.starts_with("./")) continue;
    const size_t colon = line.find(':', end + 2);
    const bool has_text = colon != std::string::npos;
    found.matches.push_back({line.substr(0, end), leading_number(line.substr(end + 2)),
                             has_text ? line.substr(colon + 1, kMatchBytes) : "", has_text});
  }
  return found;
}

void add_visible_matches(const Found& found, const Spot& directory, MatchMasker& masker, Walked<Line>& page) {
  for (const Match& match : found.matches) {
    if (page.total >= page.needs()) return;
    const std::string path = below(directory, match.path);
    if (const MaybeText line = masker.mask_match(path, match))
      page.add({path, match.line, std::string(trim(without_byte_order_mark(utf8_prefix(*line, kShownLineBytes))))});
  }
}

Walked<Line> search_files(const SearchInput& in, const Target& target) {
  checked("text", in.text, R"([^\n\x00]+)", "text on one line");
  if (const RE2 compiled(in.regex ? in.text : "", RE2::Quiet); !compiled.ok())
    throw Error(cat("text: ", compiled.error(), '.'));
  const std::string pattern =
      cat(in.ignore_case ? "(?mi)" : "(?m)", in.regex ? for_any_line_ends(in.text) : RE2::QuoteMeta(in.text));
  if (in.offset() > 10000) throw Error("That is past the 10,000th match. Narrow the search.");
  const Disk disk(target);
  const Spot folder = disk.locate(in.path).as_folder();
  MatchMasker masker(disk, pattern, in.regex ? "" : in.text);
  // A match inside a secret does not count, so filling the page can take a second search, for more matches.
  for (size_t match_limit = Walked<Line>(in).needs();; match_limit *= 4) {
    Walked<Line> page(in);
    page.path = folder.path;
    Found found;
    if (target.is_local()) found = search_here(in, disk, folder, pattern, match_limit);
    if (found.stopped && target.call().cancelled()) throw Error("The search was cancelled.");
    if (!target.is_local() || found.stopped) {
      // Only a program can go on as a job, so grep also takes over a search here that has run out of time.
      const Pace pace = found.stopped ? Pace::detached : Pace::slow;
      const Exec::Reply reply = grep(in, disk, folder, match_limit, pace, masker.has_secrets());
      if (!reply.exit_code)
        return as_job(page, reply, masker.has_secrets() ? "path and line number" : "path, line number and text");
      found = found_by_grep(reply);
    }
    add_visible_matches(found, folder, masker, page);
    page.note = found.stopped ? "Some matches were left out. Narrow the search." : note_on_gaps(found.unreadable > 0);
    if (page.total >= page.needs() || found.matches.size() < match_limit || found.stopped) return page;
  }
}

Usages find_largest(const Largest& in, const Target& target) {
  const Disk disk(target);
  const Spot folder = disk.locate(in.path).as_folder();
  Words arguments{cat(in.limit + 1), in.by == "bytes" ? "--block-size=1" : "--inodes", cat("--max-depth=", in.depth)};
  for (const std::string& own : folder.hidden) arguments.push_back("--exclude=" + glob_for(own));
  // In an overlay, a file may have another device than its folder, and -x would drop it. There, mounts are named.
  const char* text = R"sh(count=$1; shift
    if [ "$(stat -fc %T .)" = overlayfs ]; then
      find . -xdev -type d -printf '%D %p\n' | sed -n "/^$(stat -c %d .) /!s/^[0-9]* //p" | sed 's/[[\*?]/\\&/g' |
        du -0a -X - "$@" .
    else du -0ax "$@" .
    fi | sort -zrn | head -zn "$count")sh";
  const Exec::Reply reply = disk.inside(folder, slow_script("du " + folder.path, cat(text, kAsLines), arguments));
  Usages result{folder.path};
  if (!reply.exit_code) return as_job(result, reply, in.by + " and path");

  size_t bytes = 0;
  for (const std::string& line : entries_in(reply.out)) {
    const std::string path = line.substr(line.find('\t') + 1);
    Usage usage{below(folder, path)};
    (in.by == "bytes" ? usage.bytes : usage.files) = leading_number(line);
    bytes += to_json(usage).str().size();
    if (path == ".") {
      std::tie(result.bytes, result.files) = std::tie(usage.bytes, usage.files);
    } else if (bytes < kPageBytes) {
      result.largest.push_back(usage);
    }
  }
  const std::string held = result.bytes ? note_on_held_space(target, folder, *result.bytes) : "";
  result.note = if_any(trim(cat(note_on_gaps(contains(reply.err, "du: ")).value_or(""), ' ', held)));
  return result;
}

}  // namespace

void declare_file_search(const Tools& tools) {
  constexpr const char* kFolder = "A folder, within the machine's roots";
  const Arg<SearchInput> path = arg(&SearchInput::path, "path", kFolder);
  tools.look({"list_files", "Lists a folder, by name. get_system_info names the roots.", Role::viewer, 46}, list_files,
             {path});
  tools.look(
      {"find_files", "Finds files and folders by name, at any depth. A long search goes on as a job."}, find_files,
      {path,
       arg(&SearchInput::name, "name", "Part of a name, or a pattern such as *.log; in any letter case").not_empty()});
  tools.look(
      {"search_files", "Finds the lines that hold a text, in all text files below a folder.", Role::operator_, 40},
      search_files,
      {path, arg(&SearchInput::text, "text", "What to look for").length(1, 2000),
       arg(&SearchInput::regex, "regex", "The text is a regular expression").optional(),
       arg(&SearchInput::ignore_case, "ignore_case", "Match any letter case").optional(),
       arg(&SearchInput::name, "name", "Only files whose name matches this, such as *.conf").optional()});
  tools.look({"find_largest",
              "Finds what takes the space when a disk is full: the largest folders and files below a folder, on its "
              "own file system, and deleted files that are still open. A long count goes on as a job.",
              Role::viewer, 45},
             find_largest,
             {arg(&Largest::path, "path", kFolder),
              arg(&Largest::depth, "depth", "How many levels to show; all are counted").range(1, 64).optional(),
              arg(&Largest::by, "by", "Space on the disk, or number of files").one_of({"bytes", "files"}).optional(),
              arg(&Largest::limit, "limit", "The most to return").range(1, 200).optional()});
}

}  // namespace toolhost::host
