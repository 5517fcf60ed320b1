#pragma once

#include <string>
#include <vector>

#include "shell/slots.hpp"

namespace toolhost::buttons {

/// In a word, stands for text that the shell works out as it runs: $HOME, $(date).
inline constexpr char kExpansion = '\xFE';

/// A simple command's words with their quotes removed, without its redirections and leading keywords.
using Words = std::vector<std::string>;

/// Splits a script as sh and bash do, into the simple commands at every level of it. Notes the quoting of each slot.
std::vector<Words> split_posix(std::string_view script, Slots& slots, int depth);

}  // namespace toolhost::buttons
