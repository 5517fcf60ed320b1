// Looking at one file.
#include <algorithm>

#include "areas.hpp"
#include "files/excerpt.hpp"

namespace toolhost::host {
namespace {

constexpr int64_t kWindow = kPageBytes;
constexpr int64_t kBinaryWindow = 18000;

struct ReadInput : OnMachine {
  std::string path;
  std::optional<int64_t> start_line, offset, tail;
  int64_t lines = 2000;
  bool base64 = false;
  Encoding encoding = Encoding::utf8;
};

struct Facts {
  std::string path, type;
  int64_t size = 0;
  std::string mode, owner, group, modified;
  MaybeText link_target;

  static Fields<Facts> fields() {
    return {arg(&Facts::path, "path", "Its real path"),
            arg(&Facts::type, "type", "Such as file, folder or symbolic link"),
            arg(&Facts::size, "size", "In bytes"),
            arg(&Facts::mode, "mode", "In octal"),
            arg(&Facts::owner, "owner", "Its user"),
            arg(&Facts::group, "group", "Its group"),
            arg(&Facts::modified, "modified", "When, in UTC"),
            arg(&Facts::link_target, "link_target", "Where a link points")};
  }
};

struct Part {
  std::string path;
  int64_t size = 0, offset = 0;
  std::string content;
  int64_t next_offset = 0;
  bool more = false;
  std::optional<Encoding> encoding;
  std::optional<bool> masked;
  MaybeText note;

  static Fields<Part> fields() {
    return {arg(&Part::path, "path", "The file's real path"),
            arg(&Part::size, "size", "Of the whole file, in bytes"),
            arg(&Part::offset, "offset", "The byte at which content starts"),
            arg(&Part::content, "content", "Text, or base64 if that was asked for"),
            arg(&Part::next_offset, "next_offset", "Give this as offset to go on"),
            arg(&Part::more, "more", "Whether the file goes on"),
            arg(&Part::encoding, "encoding", "The file's, unless it is read as UTF-8"),
            arg(&Part::masked, "masked", "True if content has [masked] in place of a stored secret"),
            arg(&Part::note, "note", "What to know")};
  }
};

Facts stat_file(const ReadInput& in, const Target& target) {
  const Disk disk(target);
  const Spot spot = disk.locate(in.path, Links::keep).existing();
  const char* text = R"(stat --printf '%F\0%s\0%a\0%U\0%G\0%Y\0' -- "$1" || exit; readlink -n -- "$1"; :)";
  const Words facts = cells_of(disk.beside(spot, script("stat " + spot.path, text)).out, '\0', 7);
  const char* type = spot.is_folder() ? "folder" : facts[0].c_str();
  return {spot.path, S_ISREG(spot.mode) ? "file" : type, leading_number(facts[1]), facts[2], facts[3],
          facts[4],  utc_time(leading_number(facts[5])), if_any(facts[6])};
}

/// Whole lines if possible, and few enough to fit a result once they are escaped.
std::string_view first_lines(std::string_view text, int64_t lines, bool reaches_end) {
  size_t end = 0;
  for (size_t room = kPageBytes; lines > 0 && end < text.size(); --lines) {
    const size_t newline = text.find('\n', end);
    const std::string_view line = text.substr(end, newline == std::string_view::npos ? newline : newline + 1 - end);
    const size_t size = JsonText(line).str().size() - 2;
    if (size > room || (newline == std::string_view::npos && !reaches_end)) {
      return end > 0 ? text.substr(0, end) : utf8_prefix(text, kPageBytes / 6);
    }
    room -= size;
    end += line.size();
  }
  return text.substr(0, end);
}

std::string_view last_lines(std::string_view text, int64_t lines, bool reaches_start) {
  size_t start = text.size();
  for (size_t room = kPageBytes; lines > 0 && start > 0; --lines) {
    const size_t from = start < 2 ? 0 : text.rfind('\n', start - 2) + 1;
    const size_t size = JsonText(text.substr(from, start - from)).str().size() - 2;
    if (size > room || (from == 0 && !reaches_start)) {
      return start < text.size() ? text.substr(start) : utf8_suffix(text, kPageBytes / 6);
    }
    room -= size;
    start = from;
  }
  return text.substr(start);
}

/// The offset at which to start reading `window` bytes.
int64_t find_start_offset(const ReadInput& in, const Disk& disk, const Spot& file, int64_t window, Encoding encoding) {
  if (in.tail) return std::max<int64_t>(0, file.size - window);
  return in.start_line ? find_line_offset(disk, file, *in.start_line, encoding) : in.offset.value_or(0);
}

std::string describe_alterations(const Excerpt::Slice& slice, bool is_base64, Encoding encoding) {
  Words notes;
  if (slice.is_masked) {
    notes.push_back(cat("A stored secret is shown as ", kSecretMask,
                        ", so content differs from the file. Do not write it back: use edit_file on other text."));
  }
  if (!is_base64 && !is_utf8(slice.text)) {
    notes.emplace_back(
        "Bytes that are not UTF-8 are shown as \uFFFD. Pass the file's encoding, such as encoding=windows-1252.");
  } else if (!is_base64 && encoding != Encoding::utf8 && contains(slice.text, "\uFFFD")) {
    notes.push_back(cat("Bytes that are not valid ", name_of(encoding), " are shown as \uFFFD."));
  }
  return join(notes, " ");
}

Part read_file(const ReadInput& in, const Target& target) {
  if (in.start_line.has_value() + in.offset.has_value() + in.tail.has_value() > 1) {
    throw Error("Give only one of start_line, offset and tail.");
  }
  const Disk disk(target);
  const Spot file = disk.locate(in.path).as_file();
  const std::string file_prefix = disk.read(file, 0, std::ssize(kByteOrderMark));
  const Encoding encoding = select_encoding(file_prefix, in.encoding);
  const int64_t window = in.base64 ? kBinaryWindow : kWindow;
  int64_t start = find_start_offset(in, disk, file, window, encoding);
  const bool reaches_start = start == 0;
  if (!in.base64 && get_code_unit_size(encoding) == 2) {
    const bool has_bom = select_encoding(file_prefix, Encoding::utf8) == encoding;
    start = std::max<int64_t>(start + (start % 2), has_bom ? 2 : 0);
  }
  const Excerpt excerpt(disk, file, {start, window, encoding, !in.base64});

  const std::string_view text = excerpt.text();
  std::string_view part = text.substr(0, kBinaryWindow);
  if (!in.base64) {
    part = in.tail ? last_lines(text, *in.tail, reaches_start) : first_lines(text, in.lines, excerpt.reaches_end());
    if (contains(part, '\0')) {
      throw Error(cat(file.path, " is binary here. Read it with base64=true, or if it is UTF-16 without a byte order ",
                      "mark, with encoding=utf-16le."));
    }
  }
  const Excerpt::Slice slice = excerpt.get_slice(part);
  return {.path = file.path,
          .size = file.size,
          .offset = slice.offset,
          .content = in.base64 ? base64(slice.text) : to_utf8(slice.text),
          .next_offset = slice.end_offset,
          .more = !excerpt.reaches_end() || slice.text.end() != text.end(),
          .encoding = encoding != Encoding::utf8 ? std::optional(encoding) : std::nullopt,
          .masked = slice.is_masked ? std::optional(true) : std::nullopt,
          .note = if_any(describe_alterations(slice, in.base64, encoding))};
}

}  // namespace

void declare_file_reading(const Tools& tools) {
  const Arg<ReadInput> path = arg(&ReadInput::path, "path", "A full path, within the machine's roots");
  tools.look({"stat_file", "Gives the type, size, mode, owner and time of a file, folder or link."}, stat_file, {path});
  tools.look({"read_file",
              "Reads a file of any size, about 24 KB at a time: from its start, a line or a byte, or its last lines. "
              "Give next_offset as offset to go on, or to follow a log.",
              Role::operator_, 47},
             read_file,
             {path, arg(&ReadInput::start_line, "start_line", "The first line to read, from 1").range(1, 1e15),
              arg(&ReadInput::lines, "lines", "The most lines to read").range(1, 100000).optional(),
              arg(&ReadInput::tail, "tail", "Read this many lines from the end").range(1, 100000),
              arg(&ReadInput::offset, "offset", "The first byte to read, from 0").range(0, 1e18),
              arg(&ReadInput::base64, "base64", "Return exact bytes, as base64").optional(),
              arg(&ReadInput::encoding, "encoding", kEncodingDescription).optional()});
}

}  // namespace toolhost::host
