#include "core/base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "core/base/visible.hpp"

namespace toolhost {
namespace {

struct Log {
  Log() { logger.set_pattern("toolhost: %l: %v"); }

  // Our own logger, because spdlog's default one writes to stdout.
  spdlog::logger logger{"toolhost", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  std::function<std::string(std::string_view)> mask;
};

Log& the_log() {
  static Log& shared = *new Log;  // Never destroyed: threads may log while the process exits.
  return shared;
}

spdlog::level::level_enum translate(LogLevel level) {
  constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  return kLevels.at(static_cast<size_t>(level));
}

}  // namespace

void log(LogLevel level, std::string_view text) {
  Log& shared = the_log();
  if (!shared.logger.should_log(translate(level))) return;
  const std::string line = make_visible(shared.mask ? shared.mask(text) : text, "\n  ");
  shared.logger.log(translate(level), spdlog::string_view_t(line));
}

void set_log_level(LogLevel least) { the_log().logger.set_level(translate(least)); }

void set_log_mask(std::function<std::string(std::string_view)> mask) { the_log().mask = std::move(mask); }

}  // namespace toolhost
