// Searches the files below a folder of this machine, on several cores.
#pragma once

#include <functional>

#include "system/text.hpp"

namespace toolhost::host {

struct Match {
  std::string path;  // From the folder, starting with "./".
  int64_t line = 0;
  std::string text;
  bool has_text = true;
};

struct Scan {
  std::string pattern;  // For RE2.
  std::string literal;  // The same as plain text, if it is that.
  std::string name;     // A shell pattern that files' names must match.
  Words hidden;
  size_t wanted = 0;
  std::function<bool()> should_stop;
};

struct Found {
  std::vector<Match> matches;  // In order of path: the first `wanted`, and perhaps more.
  size_t unreadable = 0;
  bool stopped = false;
};

/// How much of its line a Match holds.
inline constexpr size_t kMatchBytes = 5000;
/// A longer line is searched in pieces.
inline constexpr size_t kMaxLineBytes = size_t{1} << 20U;

/// Follows no link, and passes over binary files.
Found scan(int folder, const Scan& asked);

}  // namespace toolhost::host
