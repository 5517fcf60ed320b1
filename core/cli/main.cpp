#include <string_view>

#include "core/base/log.hpp"
#include "core/base/process.hpp"
#include "core/cli/app.hpp"
#include "core/cli/options.hpp"
#include "core/isolation/child.hpp"
#include "core/isolation/frame.hpp"

int main(int argc, char** argv) {
  using namespace toolhost;  // NOLINT(google-build-using-namespace)
  survive_broken_pipes();
  if (argc > 1 && std::string_view(argv[1]) == isolation::kChildCommand) isolation::run_child();

  const cli::Options options = cli::parse_options(argc, argv);
  cli::App app(options);
  try {
    app.exit(options.command(app, options));
  } catch (const ConfigError& error) {
    log(LogLevel::error, error.what());
    app.exit(cli::kMisuse);
  } catch (const cli::Misuse& error) {
    log(LogLevel::error, error.what());
    app.exit(cli::kMisuse);
  } catch (const std::exception& error) {
    log(LogLevel::error, error.what());
    app.exit(cli::kFailure);
  }
}
