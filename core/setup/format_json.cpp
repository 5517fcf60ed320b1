#include <toolhost/strings.hpp>
#include <toolhost/text.hpp>

#include "core/setup/formats.hpp"

namespace toolhost::setup {
namespace {

constexpr std::string_view kSpace = " \t\r\n";
constexpr size_t kNowhere = std::string_view::npos;

/// Two versions of a text, in which everything keeps its place.
struct Blanked {
  std::string bare;    // With spaces for comments.
  std::string strict;  // And for trailing commas, so that it parses.
};

/// Where the string that starts at `at` ends.
size_t skip_string(std::string& text, size_t at) {
  for (++at; at < text.size() && text[at] != '"'; ++at) {
    if (text[at] != '\\') continue;
    // JavaScript writes half a surrogate pair when it cuts a text. The parser would refuse that, so it sees others.
    if (lower_case(text.substr(++at, 2)) == "ud") text[at + 1] = 'e';
  }
  return at;
}

Blanked blank_out(std::string_view text) {
  Blanked out{std::string(text), std::string(text)};
  size_t comma = kNowhere;  // One that follows a value, with nothing after it so far.
  char previous = ',';
  for (size_t at = 0; at < text.size(); ++at) {
    const std::string_view next = text.substr(at, 2);
    if (next == "//" || (next == "/*" && text.find("*/", at + 2) != kNowhere)) {
      const size_t end =
          next == "//" ? std::min(text.find_first_of("\r\n", at), text.size()) : text.find("*/", at + 2) + 2;
      for (; at < end; ++at) out.bare[at] = out.strict[at] = contains(kSpace, text[at]) ? text[at] : ' ';
      --at;
    } else if (next == "/*") {
      break;  // It never ends, which the parser reports.
    } else if (!contains(kSpace, text[at])) {
      if (comma != kNowhere && contains("]}", text[at])) out.strict[comma] = ' ';
      comma = text[at] == ',' && !contains("[{,", previous) ? at : kNowhere;
      previous = text[at];
      if (text[at] == '"') at = skip_string(out.strict, at);
    }
  }
  return out;
}

/// Objects get a line for each member, and lists stay on one.
std::string pretty(Json value, const std::string& margin, const std::string& step) {
  std::vector<std::string> parts;
  for (const Json item : value.items()) parts.push_back(pretty(item, margin, step));
  for (const auto [key, member] : value.members())
    parts.push_back(cat(margin, step, JsonText(key).str(), ": ", pretty(member, margin + step, step)));
  if (value.is_array()) return cat('[', join(parts, ", "), ']');
  return value.is_object() ? cat("{\n", join(parts, ",\n"), '\n', margin, '}') : JsonText(value).str();
}

std::string render_json(const Insertion& insertion) {
  const JsonText whole = json_object({{insertion.list, json_object({{kServerName, insertion.entry}})}});
  return pretty(whole.parse().root(), "", "  ") + '\n';
}

class Editor {
 public:
  Editor(const UserFile& file, Blanked blanked) : file_(file), blanked_(std::move(blanked)) {
    try {
      document_.parse(blanked_.strict);
    } catch (const Error& error) {
      throw Error(cat(file.path(), ": ", error.what(), " Correct it, and try again."));
    }
    require_object(document_.root(), "its content");
    const size_t first_key = blanked_.bare.find('"');
    step_ = first_key != kNowhere ? margin_at(first_key) : "";
    if (step_.empty()) step_ = "  ";
  }

  std::string with(const Insertion& insertion) const {
    const Json list = document_[insertion.list];
    if (!list) return appended(document_.root(), insertion.list, json_object({{kServerName, insertion.entry}}));
    require_object(list, insertion.list);
    const Json found = list[kServerName];
    if (!found) return appended(list, kServerName, insertion.entry);
    require_object(found, kServerName);
    const JsonDocument entry = insertion.entry.parse();
    if (says_all_of(found, entry.root())) return file_.text();
    if (!insertion.replace) throw differs(file_, "entry for toolhost");
    const size_t start = start_of(found);
    return std::string(file_.text())
        .replace(start, found.text().size(), file_.in_its_style(pretty(entry.root(), margin_at(start), step_)));
  }

 private:
  void require_object(Json value, std::string_view name) const {
    if (!value.is_object()) throw Error(cat(file_.path(), ": ", name, " should be an object in { }. Correct that."));
  }

  size_t start_of(Json object) const {
    return blanked_.strict.find('{') + static_cast<size_t>(object.text().data() - document_.root().text().data());
  }

  /// The spaces that start the line of `position`.
  std::string margin_at(size_t position) const {
    const std::string& text = file_.text();
    const size_t line = text.find_last_of("\r\n", position) + 1;
    return text.substr(line, text.find_first_not_of(" \t", line) - line);
  }

  std::string appended(Json object, std::string_view key, const JsonText& value) const {
    std::string text = file_.text();
    const size_t start = start_of(object);
    const size_t brace = start + object.text().size() - 1;
    const size_t last_token = blanked_.bare.find_last_not_of(kSpace, brace - 1);
    const size_t after_comments = text.find_last_not_of(kSpace, brace - 1) + 1;
    const size_t line_end = std::min(text.find_first_of("\r\n", after_comments), brace);
    const std::string outer = margin_at(start);
    const std::string member =
        cat('\n', outer, step_, JsonText(key).str(), ": ", pretty(value.parse().root(), outer + step_, step_),
            line_end == brace ? '\n' + outer : "");
    text.insert(line_end, file_.in_its_style(member));
    if (!contains("{,", text[last_token])) text.insert(last_token + 1, ",");
    return text;
  }

  const UserFile& file_;
  Blanked blanked_;
  JsonDocument document_;
  std::string step_;
};

std::string merge_json(const UserFile& file, const Insertion& insertion) {
  Blanked blanked = blank_out(file.text());
  if (!trim(blanked.bare).empty()) return Editor(file, std::move(blanked)).with(insertion);
  const bool has_open_line = !file.text().empty() && !file.text().ends_with('\n');
  return file.text() + file.in_its_style(cat(has_open_line ? "\n" : "", render_json(insertion)));
}

}  // namespace

const Format kJson{render_json, merge_json};

}  // namespace toolhost::setup
