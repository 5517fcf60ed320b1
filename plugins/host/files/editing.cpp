// write_file and edit_file.
#include <algorithm>
#include <cstring>
#include <set>

#include "areas.hpp"
#include "files/diff.hpp"
#include "files/disk.hpp"
#include "files/encoding.hpp"

namespace toolhost::host {
namespace {

constexpr int64_t kMaxFileBytes = 4 << 20;

struct WriteInput : OnMachine {
  std::string path, content, old_text, new_text;
  bool overwrite = false, all = false;
  Encoding encoding = Encoding::utf8;
};

/// A file as it was when it was read.
struct TextFile {
  MaybeText bytes;  // Absent if it does not exist.
  Encoding encoding = Encoding::utf8;
  MaybeText text = "";  // In UTF-8, but with the invalid bytes of such a file. Absent if it is binary or undecodable.
};

TextFile read_text_file(const Disk& disk, const Spot& file, Encoding requested) {
  if (file.as_file().size > kMaxFileBytes)
    throw Error(cat(file.path, " is larger than 4 MiB, the most that can be rewritten."));
  std::string bytes = disk.read(file, 0, file.size + 1);
  if (std::ssize(bytes) > file.size) throw WriteConflict(WriteConflict::Cause::modified, file.path);
  const Encoding encoding = select_encoding(bytes, requested);
  MaybeText text = decode_text(bytes, encoding);
  if (text && contains(*text, '\0')) text.reset();
  return {std::move(bytes), encoding, std::move(text)};
}

/// Throws Error unless `new_text` is certain to be in the same encoding as the file.
void require_known_encoding(const Spot& file, const TextFile& current, std::string_view new_text) {
  if (!current.text) {
    throw Error(cat(file.path, " is binary, or is not valid ", name_of(current.encoding),
                    ". Pass its encoding, such as encoding=utf-16le, or remove it with delete_file first."));
  }
  if (!is_utf8(*current.text) && !is_ascii(new_text)) {
    throw Error(cat(file.path, " is not UTF-8, so only ASCII text can be matched or written. Pass its encoding, such ",
                    "as encoding=windows-1252, to read_file and to this tool."));
  }
}

/// In linear time, which std::string_view::find does not promise.
size_t find_text(std::string_view text, std::string_view part, size_t from) {
  const void* match = memmem(text.data() + from, text.size() - from, part.data(), part.size());
  return match != nullptr ? static_cast<const char*>(match) - text.data() : std::string_view::npos;
}

size_t count_line_ends(std::string_view text, bool crlf_only) {
  size_t count = 0;
  for (size_t index = 0; index < text.size(); ++index) {
    if (text[index] == '\n' && (!crlf_only || (index > 0 && text[index - 1] == '\r'))) ++count;
  }
  return count;
}

bool uses_crlf(std::string_view text) { return 2 * count_line_ends(text, true) > count_line_ends(text, false); }

std::string convert_line_ends(std::string_view text, bool crlf) {
  const std::string plain = replace_all(text, "\r\n", "\n");
  return crlf ? replace_all(plain, "\n", "\r\n") : plain;
}

/// `content` with the line ends and the byte order mark of `current`.
std::string match_file_style(const std::string& content, std::string_view current) {
  const size_t crlf_count = count_line_ends(current, true);
  const size_t line_end_count = count_line_ends(current, false);
  // If both have mixed line ends, the client has kept those that it read.
  const bool keeps_line_ends =
      line_end_count == 0 || (crlf_count > 0 && crlf_count < line_end_count && contains(content, "\r\n"));
  std::string text = keeps_line_ends ? content : convert_line_ends(content, uses_crlf(current));
  if (current.starts_with(kByteOrderMark) && !text.starts_with(kByteOrderMark)) text.insert(0, kByteOrderMark);
  return text;
}

/// Finds a mask that does not stand for a secret stored now: one from a container's variables, or of a removed secret.
void reject_masked_assignment(const Spot& file, std::string_view current, std::string_view replacement) {
  if (!contains(replacement, kSecretMask)) return;
  const std::vector<std::string_view> new_lines = pieces(replacement, '\n');
  const std::vector<std::string_view> old_lines = pieces(current, '\n');
  std::set<std::string_view> removed_lines(old_lines.begin(), old_lines.end());
  std::vector<std::string_view> added_lines;
  std::ranges::copy_if(new_lines, std::back_inserter(added_lines), [&](std::string_view line) {
    return contains(line, kSecretMask) && !removed_lines.contains(line);
  });
  for (const std::string_view line : new_lines) removed_lines.erase(line);
  std::erase_if(removed_lines, [](std::string_view line) { return contains(line, kSecretMask); });
  for (const std::string_view line : added_lines) {
    const std::string_view key = line.substr(0, line.find(kSecretMask));
    const auto removed = removed_lines.lower_bound(key);
    if (key.find_first_of("=:") == std::string_view::npos || removed == removed_lines.end() ||
        !removed->starts_with(key))
      continue;
    throw Error(cat("Nothing was changed: content has the placeholder ", kSecretMask, " where ", file.path,
                    " has a real value. Use edit_file, which leaves the other lines as they are."));
  }
}

/// `text` is in UTF-8.
Plan plan_write(const Disk& disk, const Spot& file, const TextFile& current, const std::string& text) {
  std::string bytes = encode_text(text, current.encoding);
  if (std::ssize(bytes) > kMaxFileBytes) throw Error("The file would be larger than 4 MiB. Use upload_file.");
  const Secrets& secrets = disk.target.context.secrets;
  const std::string old_text = current.text ? *current.text : *current.bytes;
  try {
    secrets.reject_mask_overwrite(file.path, old_text, text);
  } catch (const Error& error) {
    throw Error(cat(error.what(), " Use edit_file on the text before or after it."));
  }
  // The host would not recognize a secret of several lines once each has the diff's marker.
  const std::string diff =
      make_unified_diff({old_text, secrets.find_ranges(old_text)}, {text, secrets.find_ranges(text)});
  const bool adds_mask = contains(text, kSecretMask) && !contains(old_text, kSecretMask);
  return {.action = cat(file.exists() ? "Rewrite " : "Create ", file.path),
          .details = diff.empty() ? "No change." : to_utf8(diff),
          .writes_code = file.holds_code,
          .note = adds_mask ? cat("The file now has the literal text ", kSecretMask, ", not a secret's value.") : "",
          .then = [disk, file, bytes = std::move(bytes), expected = current.bytes](Done&) {
            if (!file.exists()) disk.make_folder(file.folder());
            disk.write(file, bytes, expected);
          }};
}

Plan write_file(const WriteInput& in, const Target& target) {
  const Disk disk(target);
  const Spot file = disk.locate(in.path);
  if (!file.exists()) {
    const bool needs_bom = get_code_unit_size(in.encoding) == 2;
    return plan_write(disk, file, {{}, in.encoding}, match_file_style(in.content, needs_bom ? kByteOrderMark : ""));
  }
  if (!in.overwrite) throw Error(cat(file.as_file().path, " exists already. Use edit_file, or pass overwrite=true."));
  const TextFile current = read_text_file(disk, file, in.encoding);
  if (!in.content.empty()) require_known_encoding(file, current, in.content);
  const std::string old_text = current.text.value_or("");
  const std::string text = match_file_style(in.content, old_text);
  Plan plan = plan_write(disk, file, current, text);
  reject_masked_assignment(file, old_text, text);
  plan.destructive = true;
  return plan;
}

/// Finds old_text as a client sees the file: a match neither starts nor ends inside a stored secret. Otherwise an edit
/// could corrupt a secret unseen, or split it so that it is no longer masked.
struct VisibleText {
  std::string_view text;
  std::vector<ByteRange> secrets;

  bool splits_secret(size_t index) const {
    const auto secret = std::ranges::upper_bound(secrets, index, {}, &ByteRange::end);
    return secret != secrets.end() && secret->begin < index;
  }
  size_t find_match(std::string_view part, size_t from = 0) const {
    size_t index = find_text(text, part, from);
    while (index != std::string_view::npos && (splits_secret(index) || splits_secret(index + part.size())))
      index = find_text(text, part, index + 1);
    return index;
  }
  bool has_match(std::string_view part) const { return find_match(part) != std::string_view::npos; }
};

Plan edit_file(const WriteInput& in, const Target& target) {
  const Disk disk(target);
  const Spot file = disk.locate(in.path);
  const TextFile current = read_text_file(disk, file, in.encoding);
  require_known_encoding(file, current, in.old_text + in.new_text);
  const VisibleText visible{*current.text, target.context.secrets.find_ranges(*current.text)};

  // A model writes LF whatever the file has. In a file with both, the lines that match decide.
  bool crlf = uses_crlf(visible.text);
  if (!visible.has_match(convert_line_ends(in.old_text, crlf))) crlf = !crlf;
  std::string old_text = convert_line_ends(in.old_text, crlf);
  if (!visible.has_match(old_text)) old_text = in.old_text;
  size_t match = visible.find_match(old_text);
  if (match == std::string_view::npos) {
    const bool has_mask = !visible.secrets.empty() && contains(old_text, kSecretMask);
    throw Error(cat("old_text is not in ", file.path, ". ",
                    has_mask ? cat(kSecretMask, " stands for a stored secret there. Match the text before or after it.")
                             : "Read the file, and copy the text exactly."));
  }
  if (!in.all && visible.find_match(old_text, match + 1) != std::string_view::npos)
    throw Error(cat("old_text is in ", file.path, " more than once. Add the text around it, or pass all=true."));

  const std::string new_text = convert_line_ends(in.new_text, crlf);
  std::string text;
  size_t copied = 0;
  for (; match != std::string_view::npos; match = visible.find_match(old_text, copied)) {
    text.append(visible.text.substr(copied, match - copied)).append(new_text);
    copied = match + old_text.size();
    // One byte of a file decodes to at most three.
    if (std::ssize(text) > 3 * kMaxFileBytes) throw Error("The file would be larger than 4 MiB.");
  }
  Plan plan = plan_write(disk, file, current, text.append(visible.text.substr(copied)));
  if (in.all && !visible.secrets.empty() && plan.note.empty())
    plan.note = "The file holds a stored secret. Text inside that was not matched.";
  return plan;
}

}  // namespace

void declare_file_editing(const Tools& tools) {
  const Arg<WriteInput> path = arg(&WriteInput::path, "path", "A full path, within the machine's roots");
  const Arg<WriteInput> encoding = arg(&WriteInput::encoding, "encoding", kEncodingDescription).optional();
  tools.change(
      {.name = "write_file",
       .description = "Writes a text file in one step, with any missing folders. To change a part, use edit_file.",
       .role = Role::operator_,
       .rank = 44,
       .edits = true},
      write_file,
      {path, arg(&WriteInput::content, "content", "All of its text"),
       arg(&WriteInput::overwrite, "overwrite", "Replace an existing file, keeping its mode, owner and line ends")
           .optional(),
       encoding});
  tools.change({.name = "edit_file",
                .description = "Replaces an exact text in a file, in one step, keeping its mode, owner and line ends.",
                .role = Role::operator_,
                .rank = 46,
                .edits = true},
               edit_file,
               {path, arg(&WriteInput::old_text, "old_text", "The text to replace, which must occur once").not_empty(),
                arg(&WriteInput::new_text, "new_text", "What takes its place"),
                arg(&WriteInput::all, "all", "Replace it wherever it occurs").optional(), encoding});
}

}  // namespace toolhost::host
