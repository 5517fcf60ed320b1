#pragma once

#include <toolhost/check.hpp>

#include "core/loader/loader.hpp"

namespace toolhost::setup {

/// Reports policy rules, and entries in tokens' tool lists, that match no enabled tool.
void check_tool_names(Findings& findings, Host& host, Loader& loader);

}  // namespace toolhost::setup
