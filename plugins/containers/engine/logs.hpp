// Reading the logs of containers and Swarm services.
#pragma once

#include "model/masking.hpp"
#include "work.hpp"

namespace toolhost::containers {

struct LogSource {
  /// From an inspected container or service.
  static LogSource of_container(Json container);
  static LogSource of_service(Json service);

  std::string name;
  std::string path;
  bool terminal = false;
  Mask mask;
};

struct LogQuery {
  size_t tail = 100;
  std::string since{};
  std::string pattern{};
  std::string cursor{};
  bool timestamps = false;
};

struct LogText {
  std::string logs{};
  size_t lines = 0;
  bool truncated = false;
  std::string cursor{};

  static Fields<LogText> fields();
};

struct LogPage {
  Strings lines;  // In order of time, as plain text with secrets masked. With several sources, each names its own.
  std::string cursor;
  bool more = false;

  LogText text() const;
};

/// The last lines or, after a cursor, the next ones.
LogPage read_logs(const Work& work, const std::vector<LogSource>& sources, const LogQuery& query);

}  // namespace toolhost::containers
