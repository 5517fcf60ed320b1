#include "model/masking.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace toolhost::containers {
namespace {

/// Masking anything shorter wherever it occurs would garble ordinary text.
constexpr size_t kShortestSecret = 6;

std::string hide_options(std::string text) {
  static const RE2 option(R"((?i)((?:pass(?:word|wd)?|secret|token|api[_-]?key)=|authorization: *\w+ +|)"
                          R"(--[\w-]*(?:pass(?:word|wd)?|secret|token|api-?key) +)("[^"]*"|'[^']*'|[^\s,;&]+))");
  RE2::GlobalReplace(&text, option, cat("\\1", kMasked));
  return text;
}

class Hiding {
 public:
  Hiding(const Mask& mask, Values shown) : mask_(mask), shown_(shown) {}

  void walk(Node& node) const {
    if (node.type() == JsonType::string) node = hide_options(mask_.text(node.text()));
    bool follows_option = false;
    for (auto& [key, value] : node.members()) {
      const bool is_string = value.type() == JsonType::string;
      const bool is_secret = is_string && (follows_option || sounds_secret(key));
      follows_option =
          key.empty() && value.text().starts_with("--") && sounds_secret(value.text()) && !contains(value.text(), "=");
      if (key == "Env" || key == "env" || key == "environment") {
        environment(value);
      } else if (is_secret || (is_string && key == "content" && shown_ == Values::none)) {
        value = hidden(value.text());
      } else {
        walk(value);
      }
    }
  }

 private:
  /// The name of a generated secret gives nothing away.
  static std::string hidden(std::string_view value) {
    static const RE2 reference(R"(\{\{secret:[\w.-]+\}\}|)");
    return std::string(RE2::FullMatch({value.data(), value.size()}, reference) ? value : kMasked);
  }

  std::string value_of(std::string_view name, std::string_view value) const {
    return shown_ == Values::none || sounds_secret(name) ? hidden(value) : hide_options(mask_.text(value));
  }

  void environment(Node& variables) const {
    if (variables.type() == JsonType::string) variables = hidden(variables.text());
    for (auto& [key, entry] : variables.members()) {
      const auto [name, value] = cut(entry.text(), '=');
      if (entry.type() != JsonType::string) {
        walk(entry);  // A service may be called "env".
      } else {
        entry = key.empty() ? cat(name, '=', value_of(name, value)) : value_of(key, entry.text());
      }
    }
  }

  const Mask& mask_;
  Values shown_;
};

}  // namespace

Mask::Mask(Json environment) {
  const auto learn = [&](std::string_view name, std::string_view value) {
    if (!sounds_secret(name) || name.ends_with("_FILE") || value.starts_with("{{secret:")) return;
    // A log is read line by line, and a key may have several.
    for (const std::string_view line : pieces(value, '\n')) {
      if (trim(line).size() >= kShortestSecret) secrets_.emplace_back(trim(line));
    }
  };
  for (const Json entry : environment.items()) std::apply(learn, cut(entry.string(), '='));
  for (const auto [name, value] : environment.members()) learn(name, value.string());
  std::ranges::sort(secrets_, std::greater{}, &std::string::size);
}

std::string Mask::text(std::string_view text) const {
  static const RE2 in_url(R"((://[^/:@\s]*:)[^/\s]+@)");
  std::string masked(text);
  for (const std::string& secret : secrets_) masked = replace_all(masked, secret, kMasked);
  if (contains(masked, "://")) RE2::GlobalReplace(&masked, in_url, cat("\\1", kMasked, '@'));
  return masked;
}

JsonText Mask::definition(Json value, Values shown) const {
  if (shown == Values::all) return value;
  Node node(value);
  Hiding(*this, shown).walk(node);
  return node.json();
}

Strings Mask::variables(Json list, Values shown) const {
  return strings_in(definition(json_object({{"env", list}}).parse().root(), shown).parse()["env"]);
}

Strings Mask::command(const Strings& words, Values shown) const {
  return strings_in(definition(JsonText(words).parse().root(), shown).parse().root());
}

JsonText mask_model(Node model, Values shown) {
  if (shown == Values::all) return model.json();
  Strings variables;
  for (const auto& [name, service] : model.at("services").members()) {
    for (const auto& [key, value] : service.at("environment").members())
      variables.push_back(cat(key, '=', value.text()));
  }
  const Mask mask(JsonText(variables).parse().root());
  const auto hide = [&](const std::string& text) { return mask.text(text); };
  // Not in images, mounts and the like: a person must see those to approve them, even if the password is "postgres".
  for (auto& [name, service] : model["services"].members()) {
    for (const char* key : {"environment", "command", "entrypoint", "healthcheck", "labels"})
      service[key].change_strings(hide);
  }
  for (auto& [name, config] : model["configs"].members()) config["content"].change_strings(hide);
  return Mask().definition(model.json().parse().root(), shown);
}

void reject_added_masks(std::string_view current, std::string_view replacement) {
  if (count_masks(replacement) <= count_masks(current)) return;
  throw Error(cat("Nothing was changed: ", kMasked,
                  " is the placeholder for a hidden value, and would replace the real ",
                  "one. Pass only the variables that change, in env."));
}

}  // namespace toolhost::containers
