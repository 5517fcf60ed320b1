#include <toolhost/strings.hpp>
#include <toolhost/text.hpp>

#include "core/config/config_file.hpp"
#include "core/setup/formats.hpp"
#include "core/setup/texts.hpp"

namespace toolhost::setup {
namespace {

std::string render_toml(const Insertion& insertion) {
  std::string text = cat('[', insertion.list, '.', kServerName, "]\n");
  const JsonDocument entry = insertion.entry.parse();
  for (const auto [key, value] : entry.root().members()) text += cat(key, " = ", inline_toml(value), '\n');
  return text;
}

/// With `table` in place of the entry that starts on line `first`, and of its sub-tables. Lines of comment stay.
std::string replaced(std::string_view text, uint32_t first, const std::string& table, const std::string& list) {
  const std::string sub_table = cat('[', list, '.', kServerName, '.');
  std::string result;
  uint32_t number = 0;
  bool inside = false;
  for (const std::string_view line : pieces(text, '\n')) {
    const std::string_view words = trim(line);
    if (words.starts_with('[')) inside = words.starts_with(sub_table);
    if (++number == first) {
      inside = true;
      result += table;
    }
    if (!inside || words.empty() || words.starts_with('#')) result += cat(line, '\n');
  }
  return result;
}

/// All that a file says, apart from the entry.
JsonText rest_of(Json file, const std::string& list) {
  JsonText settings = json_object();
  JsonText servers = json_object();
  for (const auto [key, value] : file.members()) {
    if (key != list) settings.add(key, value);
  }
  for (const auto [key, value] : file[list].members()) {
    if (key != kServerName) servers.add(key, value);
  }
  return json_array({settings, servers});
}

bool changes_only_the_entry(const ConfigFile& before, const std::string& text, const Insertion& insertion) {
  try {
    const ConfigFile after(before.path(), text);
    return canonical_json(after.at({insertion.list, kServerName})) == canonical_json(insertion.entry.parse().root()) &&
           rest_of(after.written(), insertion.list) == rest_of(before.written(), insertion.list);
  } catch (const ConfigError&) {
    return false;
  }
}

ConfigFile parsed(const UserFile& file) {
  try {
    return {file.path(), file.text()};
  } catch (const ConfigError& error) {
    throw Error(cat(error.what(), " Correct it, and try again."));  // It is not toolhost's config that is at fault.
  }
}

std::string merge_toml(const UserFile& file, const Insertion& insertion) {
  const ConfigFile before = parsed(file);
  const KeyPath keys{insertion.list, kServerName};
  const std::string table = file.in_its_style(render_toml(insertion));
  std::string text = file.text();
  if (const Json found = before.at(keys)) {
    if (says_all_of(found, insertion.entry.parse().root())) return text;
    if (!insertion.replace) throw differs(file, "entry for toolhost");
    text = replaced(text, before.line_of(keys), table, insertion.list);
  } else {
    if (!text.empty()) text += file.in_its_style(text.ends_with('\n') ? "\n" : "\n\n");
    text += table;
  }
  if (changes_only_the_entry(before, text, insertion)) return text;
  throw Error(cat(file.path(), ':', before.line_of(keys), ": ", insertion.list,
                  " is not written as [tables], so toolhost cannot edit it. Without --write, it prints the entry."));
}

}  // namespace

const Format kToml{render_toml, merge_toml};

}  // namespace toolhost::setup
