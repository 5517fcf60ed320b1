#pragma once

#include <re2/re2.h>

#include <string>
#include <toolhost/error.hpp>
#include <toolhost/text.hpp>

#include "common/files.hpp"

namespace toolhost::processes {

/// A caller's regular expression. RE2 takes linear time, whatever the caller wrote.
class Pattern {
 public:
  /// Throws Error, naming `argument`, if it is not one.
  Pattern(std::string_view argument, const std::string& expression) : expression_(expression, RE2::Quiet) {
    if (expression_.ok()) return;
    throw Error(cat(argument, ": not a valid pattern (", abridge(expression_.error(), 200),
                    "). Use RE2 syntax, which has no look-around, and put \\ before a bracket that is plain text."));
  }

  std::string matching_lines(std::string_view text) const {
    std::string found;
    for (const std::string_view line : split(text, '\n')) {
      if (RE2::PartialMatch({line.data(), line.size()}, expression_)) found.append(line).push_back('\n');
    }
    return found;
  }

 private:
  RE2 expression_;
};

/// The regular expression in a `wait_for`, which may start with "log:".
inline std::string awaited_expression(std::string wait_for) {
  static const RE2 prefix("^log: *");
  RE2::Replace(&wait_for, prefix, "");
  return wait_for;
}

}  // namespace toolhost::processes
