#pragma once

#include <stdexcept>

namespace toolhost {

/// A failure in words: what went wrong, and what to do next. Thrown from a tool, it is the tool's error.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace toolhost
