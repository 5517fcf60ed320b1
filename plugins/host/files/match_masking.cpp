#include "files/match_masking.hpp"

#include "files/excerpt.hpp"

namespace toolhost::host {

MatchMasker::MatchMasker(const Disk& disk, const std::string& pattern, const std::string& literal)
    : disk_(disk),
      has_secrets_(disk.target.context.secrets.get_max_encoded_size() > 0),
      pattern_(has_secrets_ ? pattern : "", RE2::Quiet) {
  if (std::string masked = disk.target.context.secrets.mask(literal); masked != literal)
    masked_literal_ = std::move(masked);
}

MaybeText MatchMasker::mask_match(const std::string& path, const Match& match) {
  if (!has_secrets_) return match.text;
  const bool is_whole_line = match.has_text && match.text.size() < kMatchBytes;
  const bool has_match_in_text = is_whole_line || (match.has_text && RE2::PartialMatch(match.text, pattern_));
  if (has_match_in_text && disk_.target.context.secrets.find_ranges(match.text, true).empty()) return match.text;
  // Only the bytes around the line tell whether it is a part of a secret.
  const auto [entry, is_new] = lines_read_.try_emplace({path, match.line});
  if (is_new) entry->second = read_masked_line(path, match.line);
  return entry->second;
}

MaybeText MatchMasker::read_masked_line(const std::string& path, int64_t line) const {
  const Spot file = disk_.locate(path);
  if (!S_ISREG(file.mode)) return {};  // Deleted since the search.
  ExcerptRequest request{find_line_offset(disk_, file, line), kMatchBytes};
  Excerpt excerpt(disk_, file, request);
  if (!contains(excerpt.text(), '\n') && !excerpt.reaches_end()) {
    request.length = kMaxLineBytes;
    excerpt = Excerpt(disk_, file, request);
  }
  const Excerpt::Slice slice = excerpt.get_slice(cut(excerpt.text(), '\n').first);
  const std::string text(slice.text);
  const bool has_visible_match = !slice.is_masked || RE2::PartialMatch(text, pattern_) ||
                                 (!masked_literal_.empty() && contains(text, masked_literal_));
  return has_visible_match ? MaybeText(text.substr(0, kMatchBytes)) : std::nullopt;
}

}  // namespace toolhost::host
