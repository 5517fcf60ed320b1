#include "supervisor/fallback_job.hpp"

#include <sys/stat.h>

#include "common/files.hpp"

namespace toolhost::processes {

void write_fallback_files(const FallbackJob& job) {
  for (const auto& [path, content] : job.files) {
    // Not std::filesystem, whose static initialisation every supervisor would pay for. replace_file reports a failure.
    for (size_t slash = path.find('/', 1); slash != std::string::npos; slash = path.find('/', slash + 1)) {
      mkdir(path.substr(0, slash).c_str(), S_IRWXU);
    }
    replace_file(path, content);
  }
}

}  // namespace toolhost::processes
