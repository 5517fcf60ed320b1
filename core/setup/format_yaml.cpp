#include <toolhost/strings.hpp>
#include <toolhost/text.hpp>

#include "core/setup/formats.hpp"

namespace toolhost::setup {
namespace {

std::string heading() { return cat("name: ", kServerName, "\nversion: 1.0.0\nschema: v1\n"); }

std::string render_yaml(const Insertion& insertion) {
  std::string text = cat(heading(), insertion.list, ":\n  - name: ", kServerName, '\n');
  const JsonDocument entry = insertion.entry.parse();
  for (const auto [key, value] : entry.root().members()) {
    text += cat("    ", key, ": ", JsonText(value).str(), '\n');  // JSON is YAML too.
  }
  return text;
}

/// Whether it has toolhost's name, and nothing that a block of servers lacks.
bool is_own_block(std::string_view text, std::string_view list) {
  bool named = false;
  for (const std::string& line : split(text, "\r\n")) {
    if (contains(" \t#-", line.front())) continue;
    const auto [key, value] = cut(line, ':');
    if (key != "name" && key != "version" && key != "schema" && key != list) return false;
    named = named || (key == "name" && trim(value) == kServerName);
  }
  return named;
}

std::string merge_yaml(const UserFile& file, const Insertion& insertion) {
  std::string block = file.in_its_style(render_yaml(insertion));
  if (trim(file.text()).empty()) return block;
  if (contains(file.text(), trim(block))) return file.text();
  if (!is_own_block(file.text(), insertion.list)) {
    throw Error(cat(file.path(), " is not toolhost's own block. Give --file a new name in a folder mcpServers."));
  }
  if (!insertion.replace) throw differs(file, "entry for toolhost");
  return block;
}

}  // namespace

const Format kYamlBlock{render_yaml, merge_yaml};

}  // namespace toolhost::setup
