// Reads a part of a file so that no stored secret is in it, wherever the part starts and ends.
#pragma once

#include "files/disk.hpp"
#include "files/encoding.hpp"

namespace toolhost::host {

struct ExcerptRequest {
  int64_t offset = 0, length = 0;
  Encoding encoding = Encoding::utf8;
  bool decode = true;  // If false, the bytes stay in `encoding`, and the mask is in that too.
};

/// A byte range of a file, with kSecretMask in place of each secret that overlaps it.
class Excerpt {
 public:
  /// The range is extended to the end of a secret that starts within it.
  Excerpt(const Disk& disk, const Spot& file, const ExcerptRequest& request);

  /// Invalid bytes of a file in Encoding::utf8 are still in it.
  std::string_view text() const { return text_; }
  bool reaches_end() const { return reaches_end_; }

  struct Slice {
    std::string_view text;
    int64_t offset, end_offset;  // In the file.
    bool is_masked;
  };
  /// `part` is a view into text(). It is widened so that it splits no mask.
  Slice get_slice(std::string_view part) const;

 private:
  /// A run of either the file's text or a mask. The last one is empty, and marks the end.
  struct Segment {
    size_t text_index;
    int64_t file_offset;
    bool is_mask;
  };

  std::string text_;
  std::vector<Segment> segments_;
  Encoding text_encoding_;
  bool reaches_end_ = false;
};

/// The byte offset of `line`, from 1, or the file's size if it has fewer lines. No earlier line is transferred.
int64_t find_line_offset(const Disk& disk, const Spot& file, int64_t line, Encoding encoding = Encoding::utf8);

}  // namespace toolhost::host
