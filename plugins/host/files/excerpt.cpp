#include "files/excerpt.hpp"

#include <algorithm>

namespace toolhost::host {
namespace {

/// ASCII text in UTF-16 also matches in the other byte order, shifted by one byte onto a neighbour's NUL.
ByteRange align_to_code_units(ByteRange range, std::string_view bytes, size_t unit_size) {
  if (unit_size == 1) return range;
  if (range.begin % 2 != 0) range.begin = bytes[range.begin] == '\0' ? range.begin + 1 : range.begin - 1;
  if (range.end % 2 != 0) range.end = bytes[range.end - 1] == '\0' ? range.end - 1 : range.end + 1;
  return {range.begin, std::min(range.end, bytes.size())};
}

}  // namespace

Excerpt::Excerpt(const Disk& disk, const Spot& file, const ExcerptRequest& request)
    : text_encoding_(request.decode ? request.encoding : Encoding::utf8) {
  const Secrets& secrets = disk.target.context.secrets;
  const auto margin = static_cast<int64_t>(secrets.get_max_encoded_size());
  // Even, so that an index into `bytes` has the parity of its offset in the file.
  const int64_t read_offset = std::max<int64_t>(0, request.offset - margin) / 2 * 2;
  const int64_t read_length = request.offset - read_offset + request.length + margin;
  const std::string bytes = disk.read(file, read_offset, read_length);

  auto index = static_cast<size_t>(request.offset - read_offset);
  size_t end = std::max(index, std::min(index + static_cast<size_t>(request.length), bytes.size()));
  const auto start_segment = [&](bool is_mask) {
    segments_.push_back({text_.size(), read_offset + static_cast<int64_t>(index), is_mask});
  };
  const auto append_text_until = [&](size_t text_end) {
    if (text_end <= index) return;
    start_segment(false);
    text_ += decode_text_lossily(std::string_view(bytes).substr(index, text_end - index), text_encoding_);
    index = text_end;
  };
  for (const ByteRange match : margin > 0 ? secrets.find_ranges(bytes) : std::vector<ByteRange>()) {
    const ByteRange secret = align_to_code_units(match, bytes, get_code_unit_size(request.encoding));
    if (secret.end <= index || std::max(secret.begin, index) >= end) continue;
    append_text_until(secret.begin);
    start_segment(true);
    text_ += encode_text(kSecretMask, request.decode ? Encoding::utf8 : request.encoding);
    index = secret.end;
  }
  end = std::max(end, index);
  append_text_until(end);
  start_segment(false);
  reaches_end_ = (end >= bytes.size() && std::ssize(bytes) < read_length) || segments_.back().file_offset == file.size;
}

Excerpt::Slice Excerpt::get_slice(std::string_view part) const {
  const auto find_segment = [&](size_t index) {
    return std::prev(std::ranges::upper_bound(segments_, index, {}, &Segment::text_index));
  };
  const auto get_file_offset = [&](size_t index) {
    const Segment& segment = *find_segment(index);
    const std::string_view preceding = text().substr(segment.text_index, index - segment.text_index);
    // A stray last byte of a UTF-16 file is less than a code unit, so the sum could pass the end.
    return std::min(segment.file_offset + static_cast<int64_t>(get_encoded_size(preceding, text_encoding_)),
                    segments_.back().file_offset);
  };
  auto begin = static_cast<size_t>(part.data() - text_.data());
  size_t end = begin + part.size();
  if (const auto first = find_segment(begin); first->is_mask) begin = first->text_index;
  if (const auto last = find_segment(end); last->is_mask && last->text_index < end) end = std::next(last)->text_index;
  const bool is_masked = std::ranges::any_of(segments_, [&](const Segment& segment) {
    return segment.is_mask && segment.text_index >= begin && segment.text_index < end;
  });
  return {text().substr(begin, end - begin), get_file_offset(begin), get_file_offset(end), is_masked};
}

int64_t find_line_offset(const Disk& disk, const Spot& file, int64_t line, Encoding encoding) {
  if (line == 1) return 0;
  const bool is_utf16 = get_code_unit_size(encoding) == 2;
  // In UTF-16 the byte 0x0A is also half of other characters, so od lists the code units, one on each line.
  const char* count = is_utf16 ? R"(od -An -v -tx2 -w2 --endian="$3" | grep -nxF -m "$2" ' 000a' | sed -n "$2p")"
                               : R"(head -n "$2" | wc -c)";
  const Command command =
      script("count lines", cat(R"(dd if="$1" iflag=nofollow,nonblock bs=1M status=none | )", count),
             {cat(line - 1), encoding == Encoding::utf16be ? "big" : "little"});
  const std::string output = disk.beside(file, command).out;
  return output.empty() ? file.size : leading_number(output) * (is_utf16 ? 2 : 1);
}

}  // namespace toolhost::host
