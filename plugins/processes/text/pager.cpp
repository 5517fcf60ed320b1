#include "text/pager.hpp"

#include <algorithm>
#include <ranges>
#include <toolhost/secrets.hpp>
#include <toolhost/terminal.hpp>

namespace toolhost::processes {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr uint64_t kPageBlock = 32768;
constexpr uint64_t kSearchBlock = 524288;
/// The maximum size of a gap marker, in bytes of JSON.
constexpr size_t kGapMarkerBytes = 100;

size_t count_lines(std::string_view text) {
  return std::ranges::count(text, '\n') + (text.empty() || text.ends_with('\n') ? 0 : 1);
}

/// Where the line that holds the last byte starts.
size_t last_line_start(std::string_view text) { return text.size() < 2 ? 0 : text.rfind('\n', text.size() - 2) + 1; }

std::string_view head_lines(std::string_view text, size_t count) {
  size_t end = 0;
  for (; count > 0 && end < text.size(); --count) end = std::min(text.find('\n', end), text.size() - 1) + 1;
  return text.substr(0, end);
}

std::string_view tail_lines(std::string_view text, size_t count) {
  size_t start = text.size();
  for (; count > 0 && start > 0; --count) start = last_line_start(text.substr(0, start));
  return text.substr(start);
}

/// Whether these bytes draw anew the line that was under way before them.
bool redraws_line(std::string_view bytes) {
  const std::string_view line = bytes.substr(0, bytes.find('\n'));
  const size_t returned = line.find('\r');
  return returned != kNone && !clean_text(line.substr(returned)).empty();
}

std::string_view without_unfinished_line(std::string_view text) { return text.substr(0, text.rfind('\n') + 1); }

/// Where a block that was cut at any byte can begin: at a line, or else at least at a whole character or code.
size_t first_boundary(std::string_view block) {
  if (last_line_start(block) > 0) return block.find('\n') + 1;
  return without_unfinished_end(block.substr(0, block.size() / 2)).size();
}

/// A stretch of a log, with as much around it as masking needs.
class Window {
 public:
  Window(const Source& source, uint64_t from, uint64_t to) : source_(source), from_(from), to_(to) {
    const LogReader& log = source.log;
    const uint64_t first = std::max(log.begin(), from - std::min(from, kMaxSecretBytes));
    const uint64_t last = std::min(log.end(), to + kMaxSecretBytes);
    bytes_ = log.read(first, last);
    start_ = last - bytes_.size();
    rotated_away_ = start_ > first;
  }

  bool rotated_away() const { return rotated_away_; }
  std::string_view piece() const { return std::string_view(bytes_).substr(from_ - start_, to_ - from_); }
  std::string text_of(std::string_view part) const { return render(bytes_, part, source_.unfinished, source_.mask); }

 private:
  const Source& source_;
  uint64_t from_, to_, start_ = 0;
  std::string bytes_;
  bool rotated_away_ = false;
};

/// Gathers a page from one end. Only rendering shows how much text a piece gives, so a piece that turns
/// out too large is halved until the page is full.
class Gatherer {
 public:
  /// Only with `may_split_line` does it return a part of a line that exceeds `limits.room`.
  Gatherer(bool forward, const PageLimits& limits, bool may_split_line)
      : forward_(forward), may_split_line_(may_split_line), limits_(limits) {}

  size_t lines_left() const { return limits_.lines - count_lines(text_); }
  std::string text() && { return std::move(text_); }

  /// Returns how many bytes of `piece` it took.
  size_t take(const Window& window, std::string_view piece) {
    if (add(window, piece)) return piece.size();
    const size_t middle = middle_of(piece);
    if (middle == 0) return 0;
    std::string_view near = piece.substr(0, middle);
    std::string_view far = piece.substr(middle);
    if (!forward_) std::swap(near, far);
    const size_t taken = take(window, near);
    return taken < near.size() || lines_left() == 0 ? taken : taken + take(window, far);
  }

 private:
  bool add(const Window& window, std::string_view piece) {
    std::string added = window.text_of(piece);
    if (limits_.pattern != nullptr) added = limits_.pattern->matching_lines(added);
    const std::string_view earlier = forward_ ? text_ : added;
    const bool redrawn = forward_ ? redraws_line(piece) : first_line_redrawn_;
    std::string joined = cat(redrawn ? without_unfinished_line(earlier) : earlier, forward_ ? added : text_);
    if (count_lines(joined) > limits_.lines || json_size(joined) > limits_.room) return false;
    text_ = std::move(joined);
    first_line_redrawn_ = redraws_line(piece) || (first_line_redrawn_ && piece.find('\n') == kNone);
    return true;
  }

  /// Where to halve `piece`: between lines, unless a single one is more than a whole page. 0 for nowhere.
  size_t middle_of(std::string_view piece) const {
    const size_t half = piece.size() / 2;
    const size_t line_start = std::min(last_line_start(piece), std::min(piece.find('\n', half), piece.size()) + 1);
    if (line_start > 0 || !text_.empty() || !may_split_line_) return line_start;
    return without_unfinished_end(piece.substr(0, half)).size();
  }

  bool forward_;
  bool may_split_line_;
  const PageLimits& limits_;
  std::string text_;
  bool first_line_redrawn_ = false;
};

/// Rotation may have cut through a secret and a line, so reading starts a little way in.
uint64_t readable_begin(const LogReader& log) {
  if (log.begin() == 0) return 0;
  const uint64_t inside = log.begin() + std::min<uint64_t>(kMaxSecretBytes, (log.end() - log.begin()) / 2);
  return inside + (log.read(inside, std::min(log.end(), inside + 4096)).find('\n') + 1);
}

/// The same for a segment that a gap follows: reading ends a little before the gap, at the end of a line.
uint64_t find_end_before_gap(const LogReader& segment) {
  constexpr uint64_t kLineSearchBytes = 4096;
  const uint64_t limit = segment.end() - std::min<uint64_t>(kMaxSecretBytes, (segment.end() - segment.begin()) / 2);
  const std::string bytes = segment.read(limit - std::min(limit - segment.begin(), kLineSearchBytes), limit);
  const std::string_view kept = bytes.contains('\n') ? without_unfinished_line(bytes) : without_unfinished_end(bytes);
  return limit - (bytes.size() - kept.size());
}

uint64_t readable_end(const Source& source, uint64_t from, const PageLimits& limits) {
  const LogReader& log = source.log;
  if (!source.growing || from >= log.end()) return std::max(from, log.end());
  const uint64_t start = std::max(from, log.end() - std::min(log.end(), kPageBlock));
  const Window window(source, start, log.end());
  if (window.rotated_away()) return log.end();
  const std::string_view whole = without_unfinished_end(window.piece());
  const std::string_view lines = without_unfinished_line(whole);
  // A line that does not match yet may do so when it is complete. A prompt never will be, so one that does, counts.
  const bool wait_for_line =
      limits.pattern != nullptr && limits.pattern->matching_lines(window.text_of(whole.substr(lines.size()))).empty();
  return start + (wait_for_line ? lines : whole).size();
}

/// Whether `at` lies inside a line that matches up to there.
bool inside_a_match(const Source& source, uint64_t at, const Pattern& pattern) {
  if (at <= source.log.begin()) return false;
  const Window window(source, at - std::min(at - source.log.begin(), kPageBlock), at);
  if (window.rotated_away()) return false;
  const std::string_view begun = window.piece().substr(without_unfinished_line(window.piece()).size());
  return !pattern.matching_lines(window.text_of(begun)).empty();
}

uint64_t block_for(const PageLimits& limits) { return limits.pattern != nullptr ? kSearchBlock : kPageBlock; }

/// The text that one contiguous segment contributes to a page.
struct SegmentPage {
  std::string text{};
  uint64_t stop_offset = 0;  // Where reading stopped.
  bool is_full = false;      // The next line exceeds the page's size limit.
};

/// Stops early if rotation deletes a file meanwhile.
SegmentPage read_forward(const Source& source, uint64_t begin, uint64_t end, const PageLimits& limits,
                         bool may_split_line) {
  SegmentPage page{.stop_offset = begin};
  uint64_t& offset = page.stop_offset;
  Gatherer gatherer(true, limits, may_split_line);
  while (offset < end && gatherer.lines_left() > 0 && !page.is_full) {
    const Window window(source, offset, std::min(end, offset + block_for(limits)));
    if (window.rotated_away()) break;
    std::string_view piece = window.piece();
    if (offset + piece.size() < end) {
      piece = piece.find('\n') != kNone ? without_unfinished_line(piece) : without_unfinished_end(piece);
    }
    if (limits.pattern == nullptr) piece = head_lines(piece, gatherer.lines_left());
    const size_t taken = gatherer.take(window, piece);
    offset += taken;
    page.is_full = taken < piece.size();
  }
  page.text = std::move(gatherer).text();
  return page;
}

/// Stops early if rotation deletes a file meanwhile.
SegmentPage read_backward(const Source& source, uint64_t begin, uint64_t end, const PageLimits& limits,
                          bool may_split_line) {
  SegmentPage page{.stop_offset = end};
  uint64_t& offset = page.stop_offset;
  Gatherer gatherer(false, limits, may_split_line);
  while (offset > begin && gatherer.lines_left() > 0 && !page.is_full) {
    const Window window(source, offset - std::min(offset - begin, block_for(limits)), offset);
    if (window.rotated_away()) break;
    std::string_view piece = window.piece();
    if (offset - piece.size() > begin) piece.remove_prefix(first_boundary(piece));
    if (limits.pattern == nullptr) piece = tail_lines(piece, gatherer.lines_left());
    const size_t taken = gatherer.take(window, piece);
    offset -= taken;
    page.is_full = taken < piece.size() && gatherer.lines_left() > 0;
  }
  page.text = std::move(gatherer).text();
  return page;
}

/// Joins the text of a log's segments, with a marker line at each gap, within the limits of one page.
class PageAssembler {
 public:
  PageAssembler(bool forward, const PageLimits& limits) : forward_(forward), remaining_(limits) {}

  bool has_text() const { return has_text_; }
  size_t get_remaining_line_count() const { return remaining_.lines; }
  bool has_capacity_for_gap() const { return !has_text_ || remaining_.room >= kGapMarkerBytes; }
  const PageLimits& get_remaining_limits() const { return remaining_; }

  void add_text(std::string_view text) {
    has_text_ = has_text_ || !text.empty();
    remaining_.lines -= count_lines(text);
    remaining_.room -= json_size(text);
    append_lines(text);
  }

  void add_gap(uint64_t byte_count) {
    page_.skipped += byte_count;
    remaining_.room -= std::min(remaining_.room / (has_text_ ? 1 : 2), kGapMarkerBytes);
    append_lines(cat("[toolhost: ", byte_count, " bytes are missing here, as the log reached its size limit]\n"));
  }

  StreamPage finish_page(uint64_t next, bool cut) && {
    return {has_text_ ? std::move(page_.text) : "", next, page_.skipped, cut};
  }

 private:
  void append_lines(std::string_view text) {
    const std::string_view earlier = forward_ ? page_.text : text;
    const std::string_view later = forward_ ? text : page_.text;
    const bool needs_line_break = !earlier.empty() && !later.empty() && !earlier.ends_with('\n');
    page_.text = cat(earlier, needs_line_break ? "\n" : "", later);
  }

  bool forward_;
  PageLimits remaining_;
  StreamPage page_;
  bool has_text_ = false;
};

}  // namespace

StreamPage first_lines(const Source& source, uint64_t from, const PageLimits& limits) {
  if (limits.finish_match && limits.pattern != nullptr && inside_a_match(source, from, *limits.pattern)) {
    StreamPage rest = first_lines(source, from, {.lines = 1, .room = limits.room});
    if (!trim(rest.text).empty() && rest.skipped == 0) return rest;
  }
  const std::vector<LogReader> segments = source.log.split_at_gaps();
  PageAssembler assembler(true, limits);
  uint64_t next = from;
  bool cut = false;
  for (const LogReader& segment : segments) {
    const bool is_last = &segment == &segments.back();
    if (!is_last && segment.end() <= next) continue;
    const Source segment_source{segment, source.mask, source.growing, source.unfinished || !is_last};
    const uint64_t begin = std::max(next, readable_begin(segment));
    const uint64_t end = is_last ? readable_end(segment_source, begin, limits) : find_end_before_gap(segment);
    if (!is_last && end <= begin) continue;
    if (begin > next) {
      cut = assembler.get_remaining_line_count() == 0 || !assembler.has_capacity_for_gap();
      if (cut) break;
      assembler.add_gap(begin - next);
    }
    const SegmentPage part =
        read_forward(segment_source, begin, end, assembler.get_remaining_limits(), !assembler.has_text());
    assembler.add_text(part.text);
    next = part.stop_offset;
    cut = next < end;  // If rotation is the cause, the next page reports the gap.
    if (cut) break;
  }
  return std::move(assembler).finish_page(next, cut);
}

StreamPage last_lines(const Source& source, uint64_t from, const PageLimits& limits) {
  const std::vector<LogReader> segments = source.log.split_at_gaps();
  const LogReader& newest = segments.back();
  const uint64_t next = readable_end({newest, source.mask, source.growing, source.unfinished},
                                     std::max(from, readable_begin(newest)), limits);
  PageAssembler assembler(false, limits);
  uint64_t offset = next;  // The page covers the range from here to `next`.
  bool cut = false;
  const auto skip_back_to = [&](uint64_t gap_begin) {
    cut = offset > gap_begin && !assembler.has_capacity_for_gap();
    if (offset > gap_begin && !cut) assembler.add_gap(offset - gap_begin);
    return !cut;
  };
  for (const LogReader& segment : segments | std::views::reverse) {
    const bool is_last = &segment == &newest;
    const uint64_t begin = std::max(from, readable_begin(segment));
    const uint64_t end = is_last ? next : find_end_before_gap(segment);
    if (end <= begin) continue;
    if (!skip_back_to(end)) break;
    const SegmentPage part = read_backward({segment, source.mask, source.growing, source.unfinished || !is_last}, begin,
                                           end, assembler.get_remaining_limits(), !assembler.has_text());
    assembler.add_text(part.text);
    offset = part.stop_offset;
    cut = part.is_full;
    if (cut || assembler.get_remaining_line_count() == 0) break;
  }
  if (!cut && assembler.get_remaining_line_count() > 0) skip_back_to(from);
  return std::move(assembler).finish_page(next, cut);
}

uint64_t count_skipped_bytes(const LogReader& log) {
  const std::vector<LogReader> segments = log.split_at_gaps();
  uint64_t readable_bytes = 0;
  for (const LogReader& segment : segments) {
    const uint64_t end = &segment == &segments.back() ? segment.end() : find_end_before_gap(segment);
    readable_bytes += end - std::min(end, readable_begin(segment));
  }
  return log.end() - readable_bytes;
}

}  // namespace toolhost::processes
