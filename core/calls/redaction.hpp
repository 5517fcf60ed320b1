#pragma once

#include <memory>
#include <string>
#include <toolhost/schema.hpp>
#include <vector>

#include "hosting/masker.hpp"

namespace toolhost {

using hosting::Masker;

/// Hides what one call must not leave on record: stored secrets, and the arguments that its schema marks as secret.
class Redaction {
 public:
  Redaction(std::shared_ptr<const Masker> stored, const Schema& schema, Json arguments);

  std::string text(std::string_view text) const { return all_.mask(text); }
  std::string text_without_stored(std::string_view text) const { return stored_->mask(text); }
  bool holds_secret_argument(std::string_view text) const { return all_.mask(text) != stored_->mask(text); }
  /// The arguments, with a mask in place of each secret one.
  Json blanked() const { return arguments_; }
  /// The same for the record: stored secrets, and values under names such as "password" and "API_KEY", are hidden too.
  std::string arguments() const;
  /// For the audit log, which also omits `stdin`, the arguments named in `unaudited`, and credentials inside any
  /// string.
  std::string get_audited_arguments(const std::vector<std::string>& unaudited) const;
  /// `note` without any value that get_audited_arguments() hides: an error message may quote one out of its context.
  std::string mask_note(std::string_view note, const std::vector<std::string>& unaudited) const;
  /// Arguments of the wrong shape may hold such a name anywhere, as in ["API_KEY=x"], and the complaint quotes them.
  std::string invalid_arguments(const std::vector<std::string>& unaudited) const;
  std::string complaint(std::string_view text) const;

 private:
  bool has_secret_name(std::string_view key) const;
  bool is_unaudited(std::string_view key, Json value, const std::vector<std::string>& unaudited) const;

  std::shared_ptr<const Masker> stored_;
  Masker all_;
  // The items of an array all have its key, which is classified once.
  mutable std::string_view last_key_;
  mutable bool is_last_key_secret_ = false;
  JsonDocument blanked_;
  Json arguments_;  // In `blanked_`, if there is anything to blank.
};

}  // namespace toolhost
