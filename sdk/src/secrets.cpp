#include <algorithm>
#include <array>
#include <toolhost/bytes.hpp>
#include <toolhost/secrets.hpp>
#include <toolhost/strings.hpp>
#include <unordered_set>

namespace toolhost {
namespace {

bool has_last_word(std::string_view name, std::string_view word) {
  return name.substr(name.find_last_of("_.-") + 1) == word;
}

bool adds_line_with_mask(std::string_view current, std::string_view replacement) {
  std::unordered_set<std::string_view> existing_lines;
  for (const std::string_view line : pieces(current, '\n')) {
    if (contains(line, kSecretMask)) existing_lines.insert(trim(line));
  }
  return std::ranges::any_of(pieces(replacement, '\n'), [&](std::string_view line) {
    return contains(line, kSecretMask) && !existing_lines.contains(trim(line));
  });
}

}  // namespace

bool sounds_secret(std::string_view name) {
  constexpr std::array kAnywhere{"password",   "passwd", "passphrase", "secret",    "token",
                                 "credential", "apikey", "api_key",    "basicauth", "authorization"};
  constexpr std::array kLastWords{"key", "pwd", "pw", "salt", "dsn", "auth"};
  constexpr std::array kHarmlessEndings{"askpass", "bypass", "compass"};
  const std::string lowered = replace_all(lower_case(name), "tokenizer", "x");
  if (std::ranges::any_of(kAnywhere, [&](const char* word) { return contains(lowered, word); })) return true;
  if (lowered.ends_with("pass"))
    return std::ranges::none_of(kHarmlessEndings, [&](const char* ending) { return has_last_word(lowered, ending); });
  return std::ranges::any_of(kLastWords,
                             [&](const char* word) { return lowered != word && has_last_word(lowered, word); });
}

Secrets::Secrets(const Plugin& plugin)
    : host_(plugin.host()), table_(static_cast<const th_secrets*>(require_extension(host_, TH_EXT_SECRETS))) {}

std::optional<std::string> Secrets::get(std::string_view name) const {
  return from_json<std::optional<std::string>>(
      request(host_, nullptr, table_->get, json_object({{"name", name}})).root());
}

void Secrets::set(std::string_view name, std::string_view value) const {
  request(host_, nullptr, table_->set, json_object({{"name", name}, {"value", value}}));
}

void Secrets::remove(std::string_view name) const {
  request(host_, nullptr, table_->remove, json_object({{"name", name}}));
}

std::string Secrets::mask(std::string_view text, bool unfinished) const {
  constexpr size_t kLong = 512;
  if (text.size() > kLong && !request(host_, nullptr, table_->any, json_object()).root().is_true())
    return to_utf8(text);
  const JsonDocument masked =
      request(host_, nullptr, table_->mask, json_object({{"text", text}, {"unfinished", unfinished}}));
  return masked.root().is_string() ? std::string(masked.root().string()) : to_utf8(text);
}

std::vector<ByteRange> Secrets::find_ranges(std::string_view bytes, bool partial) const {
  std::vector<ByteRange> ranges;
  if (get_max_encoded_size() == 0) return ranges;
  const JsonDocument reply =
      request(host_, nullptr, table_->find, json_object({{"hex", hex(bytes)}, {"partial", partial}}));
  for (const Json range : reply["ranges"].items()) {
    const auto bounds = from_json<std::vector<size_t>>(range);
    ranges.push_back({bounds.at(0), bounds.at(1)});
  }
  return ranges;
}

size_t Secrets::get_max_encoded_size() const {
  if (table_->size < offsetof(th_secrets, find) + sizeof(th_request))
    throw Error("This toolhost lacks th_secrets.find. Update toolhost.");
  return from_json<size_t>(request(host_, nullptr, table_->find, json_object())["max_size"]);
}

void Secrets::reject_mask_overwrite(std::string_view subject, std::string_view current,
                                    std::string_view replacement) const {
  const size_t mask_count = count_masks(replacement);
  const size_t secret_count = mask_count == 0 ? 0 : find_ranges(current).size();
  if (secret_count == 0) return;
  // `current` may also hold the literal text of the mask, and the line with that may be edited, moved or deleted.
  if (mask_count <= count_masks(current) &&
      (find_ranges(replacement).size() >= secret_count || !adds_line_with_mask(current, replacement))) {
    return;
  }
  throw Error(cat("Nothing was changed: ", subject, " holds a stored secret, which is shown as ", kSecretMask,
                  ", and the new text would store that placeholder instead of the real value."));
}

}  // namespace toolhost
