#pragma once

#include <string>
#include <string_view>

namespace toolhost::processes {

inline constexpr size_t kMaxIdBytes = 64;

/// commander-mcp's id for a command: "npm run dev" gives "npm_run".
std::string id_for(std::string_view command);

/// Whether `id` can name a job, and so a folder: letters, digits, '_', and inside it '-' and '.'.
bool is_valid_id(std::string_view id);

}  // namespace toolhost::processes
