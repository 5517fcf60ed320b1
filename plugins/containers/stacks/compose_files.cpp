// Resolving a Compose file reads other files. This checks them all first.
#include <fcntl.h>

#include <filesystem>
#include <set>

#include "stacks/compose.hpp"

namespace toolhost::containers {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxFiles = 100;

Node read_document(const Place& place) { return parse_yaml(place.read(kMegabyte), place.path); }

/// One item, or each of a list or map.
std::vector<const Node*> each(const Node& node) {
  std::vector<const Node*> items;
  if (node.type() != JsonType::array) return node ? std::vector{&node} : items;
  for (const auto& [index, item] : node.members()) items.push_back(&item);
  return items;
}

/// The short form, or this key of the long one.
const Node& short_or(const Node& node, std::string_view key) {
  return node.type() == JsonType::object ? node.at(key) : node;  // NOLINT(*-return-const-ref-from-parameter)
}

class FileCheck {
 public:
  explicit FileCheck(const Work& work) : roots_(work.roots()), work_(work) {}

  void document(const Node& root, const fs::path& folder) {
    if (root.type() != JsonType::object) throw Error("A Compose file is a map that has the key services.");
    for (const Node* entry : each(root.at("include"))) include(*entry, folder);
    for (const auto& [name, service] : root.at("services").members()) {
      for (const char* key : {"env_file", "label_file"}) {
        for (const Node* entry : each(service.at(key))) variables(readable(short_or(*entry, "path"), folder, key));
      }
      if (service.at("build")) build(service.at("build"), folder);
      if (const Node& file = service.at("extends").at("file")) {
        const fs::path path = readable(file, folder, "extends");
        nested(path, {path.parent_path()});
      }
    }
    for (const char* kind : {"configs", "secrets"}) {
      for (const auto& [name, entry] : root.at(kind).members()) {
        if (entry.at("file")) within_roots(entry.at("file"), folder, kind);
      }
    }
  }

  void variables(const fs::path& path) const {
    if (std::error_code ignored; !fs::is_regular_file(path, ignored)) return;
    const std::string text = roots_.place(path).read(kMegabyte);
    if (!contains(text, "\n") && contains(trim(text), "\r")) {
      throw Error(
          cat(path.string(), " ends its lines with CR alone, so Compose reads it as one line. Save it with LF."));
    }
  }

 private:
  fs::path within_roots(const Node& given, const fs::path& folder, std::string_view key) const {
    const std::string& text = given.text();
    if (text.empty() || text.find_first_of("$:\\") != std::string::npos || text.starts_with('~') ||
        text.starts_with("github.com/")) {
      throw Error(cat(key, ": \"", abridge(text, 200), "\" cannot be checked before it is read. Give a plain path on ",
                      "this machine, without variables or ~."));
    }
    try {
      // Compose takes the ".." of some paths before it follows their links, and of others after.
      fs::path tidied = (folder / text).lexically_normal();
      if (roots_.resolve(folder / text) == roots_.resolve(tidied)) return tidied;
      throw Error(cat(text, " goes up from a link. Give its real path."));
    } catch (const Error& error) {
      throw Error(cat(key, ": ", error.what()));
    }
  }

  /// A container could swap what is in the apps' data folder for a link between our look and Compose's.
  fs::path readable(const Node& given, const fs::path& folder, std::string_view key) const {
    fs::path path = within_roots(given, folder, key);
    if (work_.caller.interface == Interface::cli) return path;
    const std::string apps = roots_.resolve(".");
    for (fs::path part = path; part.has_relative_path(); part = part.parent_path()) {
      if (!is_within(real_path(part), apps)) continue;
      throw Error(cat(key, ": ", path.string(),
                      " is in the apps' data folder, which containers can change. Keep it in one of the roots, and "
                      "give its full path."));
    }
    return path;
  }

  /// `folders` are those in which Compose may start that file's relative paths.
  void nested(const fs::path& path, const std::set<fs::path>& folders) {
    for (const fs::path& folder : folders) {
      if (!seen_.insert({path, folder}).second) continue;
      if (seen_.size() > kMaxFiles) throw Error(cat("The Compose file draws on more than ", kMaxFiles, " others."));
      document(read_document(roots_.place(path)), folder);
    }
  }

  void include(const Node& entry, const fs::path& folder) {
    std::vector<fs::path> files;
    for (const Node* path : each(short_or(entry, "path"))) files.push_back(readable(*path, folder, "include"));
    if (files.empty()) return;
    const Node& named = entry.at("project_directory");
    const fs::path project = named ? readable(named, folder, "include") : files.front().parent_path();
    for (const Node* path : each(entry.at("env_file"))) variables(readable(*path, folder, "include"));
    if (!entry.at("env_file")) variables(readable(".env", project, "include"));
    for (const fs::path& file : files) nested(file, {project, file.parent_path()});
  }

  void build(const Node& settings, const fs::path& folder) const {
    const Node& named = short_or(settings, "context");
    const fs::path context = build_context(named ? named : Node("."), folder);
    if (settings.at("dockerfile")) readable(settings.at("dockerfile"), context, "build");
    for (const auto& [name, entry] : settings.at("additional_contexts").members()) {
      const std::string_view source = name.empty() ? cut(entry.text(), '=').second : std::string_view(entry.text());
      if (!source.starts_with("docker-image://") && !source.starts_with("service:")) build_context(source, folder);
    }
  }

  /// Compose sends all of it to the engine.
  fs::path build_context(const Node& given, const fs::path& folder) const {
    fs::path context = readable(given, folder, "build");
    const std::string real = roots_.resolve(context);
    for (const std::string& own : work_.context.paths.reserved) {
      if (roots_.is_reserved(real_path(own)) && is_within(real_path(own), real)) {
        throw Error(cat("build: ", real, " holds toolhost's own files. Build from a folder inside it."));
      }
    }
    return context;
  }

  Roots roots_;
  const Work& work_;
  std::set<std::pair<fs::path, fs::path>> seen_;
};

}  // namespace

ComposeFile read_compose_file(const Work& work, const std::string& path) {
  const Roots roots = work.roots();
  const std::string given = roots.resolve(path);
  std::string file = given;
  for (const char* name : {"/docker-compose.yaml", "/docker-compose.yml", "/compose.yml", "/compose.yaml"}) {
    if (file_exists(given + name)) file = given + name;
  }
  ComposeFile found{read_document(roots.place(file)), fs::path(file).parent_path(), true};
  // As `docker compose` does, take a folder's override file too.
  for (const char* ending : {".override.yaml", ".override.yml"}) {
    const std::string override_file = fs::path(file).replace_extension().string() + ending;
    if (file == given || !file_exists(override_file)) continue;
    const JsonText both = json_object({{"path", json_array({file, override_file})}});
    return {Node(json_object({{"include", json_array({both})}})), found.folder, true};
  }
  return found;
}

void check_files(const Work& work, const ComposeFile& file) {
  FileCheck check(work);
  if (file.reads_dot_env) check.variables(file.folder + "/.env");
  check.document(file.document, file.folder);
}

}  // namespace toolhost::containers
