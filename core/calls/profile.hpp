#pragma once

#include <string>
#include <vector>

#include "hosting/declaration.hpp"

namespace toolhost {

/// The ways in which a tool strays from what every MCP client accepts. Each says what to change.
std::vector<std::string> profile_violations(const hosting::Declaration& tool);

}  // namespace toolhost
