// Keeps stored secrets out of the lines that a search finds.
#pragma once

#include <re2/re2.h>

#include "files/disk.hpp"
#include "files/scan.hpp"

namespace toolhost::host {

/// A matching line may be cut within a secret, or be one line of a longer one. And if a match inside a secret counted,
/// patterns could spell the secret out letter by letter.
class MatchMasker {
 public:
  /// `pattern` is the search's, for RE2. `literal` is its plain text, unless it is a regular expression.
  MatchMasker(const Disk& disk, const std::string& pattern, const std::string& literal);

  bool has_secrets() const { return has_secrets_; }
  /// The start of the line, with secrets masked. Absent if the search matched only inside one.
  MaybeText mask_match(const std::string& path, const Match& match);

 private:
  MaybeText read_masked_line(const std::string& path, int64_t line) const;

  const Disk& disk_;
  bool has_secrets_;
  RE2 pattern_;
  std::string masked_literal_;  // Set if the caller searches for a text with a whole secret in it.
  std::map<std::pair<std::string, int64_t>, MaybeText> lines_read_;
};

}  // namespace toolhost::host
