#include "core/calls/redaction.hpp"

#include <algorithm>
#include <toolhost/credentials.hpp>
#include <toolhost/secrets.hpp>
#include <toolhost/text.hpp>

#include "core/store/audit.hpp"

namespace toolhost {
namespace {

std::string up_to_assigned_secret(std::string_view text) {
  constexpr size_t kLongestName = 40;
  for (size_t at = 0; (at = text.find_first_of("=:", at)) != std::string_view::npos; ++at) {
    std::string_view name = text.substr(at - std::min(at, kLongestName), std::min(at, kLongestName));
    name = name.substr(0, name.find_last_not_of("\\\"") + 1);
    if (sounds_secret(name.substr(name.find_last_of(" \"") + 1))) return cat(text.substr(0, at + 1), hosting::kMask);
  }
  return std::string(text);
}

/// The list `words` with credentials masked that span two items, as in ["--password", "x"]. Absent if it has none.
JsonText mask_argument_vector(Json words) {
  for (const Json word : words.items()) {
    if (!word.is_string()) return {};
  }
  const JsonText text(words);
  const std::string masked = mask_audited_text(text.str());
  if (masked == text.str()) return {};
  try {
    return JsonDocument(masked).root();
  } catch (const Error&) {
    return masked;  // A mask has replaced a quote, so the list is kept as a string.
  }
}

}  // namespace

Redaction::Redaction(std::shared_ptr<const Masker> stored, const Schema& schema, Json arguments)
    : stored_(std::move(stored)), all_(*stored_), arguments_(arguments) {
  if (!schema.has_secrets()) return;
  const auto hide = [this](Json secret) {
    // An object's JSON is no secret of its own: masking {} would hide a part of `find -exec rm {} +`.
    if (!secret.is_object()) all_.add(secret.text());
    return hosting::kMask;
  };
  blanked_ = schema.hide_secrets(arguments, hide).parse();
  arguments_ = blanked_.root();
}

bool Redaction::has_secret_name(std::string_view key) const {
  if (key.empty()) return false;
  if (std::exchange(last_key_, key).data() != key.data()) {
    // Some tools take a name in `key`, and what it stands for in `value`.
    is_last_key_secret_ = sounds_secret(key == "value" ? arguments_["key"].string() : key);
  }
  return is_last_key_secret_;
}

bool Redaction::is_unaudited(std::string_view key, Json value, const std::vector<std::string>& unaudited) const {
  if (value.text().empty()) return false;
  return key == "stdin" || std::ranges::contains(unaudited, key) || (value.is_string() && has_secret_name(key));
}

std::string Redaction::arguments() const {
  const auto hide = [this](std::string_view key, Json value) {
    return value.is_string() && has_secret_name(key) ? JsonText(hosting::kMask) : stored_->mask_string(value);
  };
  return rewrite_json(arguments_, hide).str();
}

std::string Redaction::get_audited_arguments(const std::vector<std::string>& unaudited) const {
  bool has_list = false;
  const auto mask_value = [&](std::string_view key, Json value) -> JsonText {
    has_list = has_list || value.is_array();
    if (is_unaudited(key, value, unaudited)) return hosting::kMask;
    return value.is_string() ? JsonText(mask_audited_text(stored_->mask(value.text()))) : JsonText();
  };
  const auto mask_list = [](std::string_view /*key*/, Json value) {
    return value.is_array() ? mask_argument_vector(value) : JsonText();
  };
  const JsonText masked = rewrite_json(arguments_, mask_value);
  return has_list ? rewrite_json(masked.parse().root(), mask_list).str() : masked.str();
}

std::string Redaction::mask_note(std::string_view note, const std::vector<std::string>& unaudited) const {
  if (note.empty()) return {};
  constexpr size_t kMaxValueCount = 100;  // Each value takes one pass over `note`.
  Masker masker = all_;
  size_t value_count = 0;
  const auto add_value = [&](std::string_view value) {
    if (value.size() >= kMinSecretBytes && value.size() <= kMaxSecretBytes && ++value_count <= kMaxValueCount)
      masker.add(value);
  };
  rewrite_json(arguments_, [&](std::string_view key, Json value) {
    if (is_unaudited(key, value, unaudited)) {
      add_value(trim(value.text()));
    } else if (value.is_string()) {
      std::ranges::for_each(find_credentials(value.text().substr(0, Audit::kMaxTextBytes)), add_value);
    }
    return JsonText();
  });
  return masker.mask(note);
}

std::string Redaction::invalid_arguments(const std::vector<std::string>& unaudited) const {
  const auto hide = [](std::string_view /*key*/, Json value) {
    return value.is_string() ? JsonText(up_to_assigned_secret(value.text())) : JsonText();
  };
  return rewrite_json(JsonDocument(get_audited_arguments(unaudited)).root(), hide).str();
}

std::string Redaction::complaint(std::string_view text) const { return up_to_assigned_secret(all_.mask(text)); }

}  // namespace toolhost
