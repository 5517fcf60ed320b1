#include <algorithm>
#include <filesystem>
#include <fstream>
#include <toolhost/strings.hpp>

#include "core/cli/commands.hpp"

namespace toolhost::cli {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxTemplateBytes = size_t{1} << 20U;

/// The folder with include/, lib/ and share/: a build tree has one in sdk-prefix/, and an installed program is in its
/// bin/.
std::string sdk_prefix() {
  const std::string beside = parent_folder(program_path()) + "/sdk-prefix";
  return path_exists(beside) ? beside : parent_folder(parent_folder(program_path()));
}

/// The name becomes part of identifiers in three languages, and of a tool's name.
std::string identifier_for(const std::string& name) {
  constexpr std::array kBuildWords{"all", "build", "clean", "deps", "examples", "help", "install", "package", "test"};
  std::string identifier = replace_all(lower_case(name), "-", "_");
  if (!hosting::is_portable_name(name) || name.size() > 32 || identifier[0] < 'a' || identifier[0] > 'z') {
    throw Misuse("A plugin's name starts with a letter, and has up to 32 letters, digits, '_' and '-'.");
  }
  if (std::ranges::find(kBuildWords, identifier) != kBuildWords.end()) {
    throw Misuse(cat("CMake or Cargo keeps the name \"", identifier, "\" for itself. Choose another."));
  }
  return identifier;
}

}  // namespace

int new_plugin(App& app, const Options& options) {
  const std::string config_file = app.config()->file->path();
  const fs::path folder = resolve_path(options.name);
  const std::string name = identifier_for(folder.filename());
  const fs::path templates = cat(sdk_prefix(), "/share/toolhost/templates/", options.language);
  if (!fs::is_directory(templates)) throw Error(cat("The SDK is not installed: there is no ", templates.string(), "."));
  if (fs::exists(folder) && !fs::is_empty(folder))
    throw Error(cat(folder.string(), " exists already. Choose another name."));

  const std::string quoted_folder = JsonText(folder.string()).str();  // TOML escapes as JSON does.
  const auto fill_in = [&](std::string text) {
    text = replace_all(std::move(text), "my_plugin", name);
    text = replace_all(std::move(text), "@SDK_PREFIX@", sdk_prefix());
    text = replace_all(std::move(text), "@PROGRAM_DIR@", parent_folder(program_path()));
    return replace_all(std::move(text), "@PROJECT_DIR@", quoted_folder.substr(1, quoted_folder.size() - 2));
  };
  for (const auto& entry : fs::recursive_directory_iterator(templates)) {
    if (!entry.is_regular_file()) continue;
    const fs::path target = folder / entry.path().lexically_relative(templates);
    fs::create_directories(target.parent_path());
    if (!(std::ofstream(target) << fill_in(read_file(entry.path(), kMaxTemplateBytes)) << std::flush)) {
      throw system_failure(cat("Cannot write ", target.string()));
    }
  }
  app.print(cat("Wrote ", folder.string(), ". The config file is ", config_file, ".\n\n",
                read_file(folder / "README.md", kMaxTemplateBytes)));
  return kSuccess;
}

}  // namespace toolhost::cli
