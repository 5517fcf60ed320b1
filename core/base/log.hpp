#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace toolhost {

/// In the order of TH_LOG_*.
enum class LogLevel : uint8_t { debug, info, warning, error };
constexpr auto enum_names(LogLevel /*tag*/) { return std::array{"debug", "info", "warning", "error"}; }

/// Writes to standard error, with secrets masked and control characters spelled out.
void log(LogLevel level, std::string_view text);

void set_log_level(LogLevel least);
/// Call it before other threads start.
void set_log_mask(std::function<std::string(std::string_view)> mask);

}  // namespace toolhost
