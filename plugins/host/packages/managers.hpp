// Each package manager is one entry in a table of commands.
#pragma once

#include "system/target.hpp"

namespace toolhost::host {

/// A command that lists things, and the RE2 pattern of one, whose named groups become its fields.
struct Query {
  Words argv{};
  const char* pattern = "";
  std::vector<int> fine{};  // Exit codes that only mean "none".
};

struct Manager {
  const char* name;
  const char* program;  // Tells that the machine uses it.
  const char* as;
  std::map<std::string, std::string> env{};
  Query search;  // {} in a word stands for the text. Other commands take packages at their end.
  Query installed;
  Query pending;
  Query security{};  // Only where `pending` gives no origin that tells.
  Words show, refresh, install, remove, upgrade, upgrade_some;
  const char* rehearse = nullptr;  // An option that makes a change only say what it would do.
  const char* reboot_check;        // A script that prints something if a reboot is due.
};

const std::vector<Manager>& managers();

}  // namespace toolhost::host
