#pragma once

#include <set>
#include <string>
#include <string_view>
#include <toolhost/json.hpp>
#include <toolhost/masking.hpp>
#include <vector>

namespace toolhost::hosting {

inline constexpr std::string_view kMask = kSecretMask;

/// Hides secret values wherever they stand in a text.
class Masker {
 public:
  /// Also covers the forms that `secret` takes inside JSON and across a terminal's line ends.
  void add(std::string_view secret);

  bool empty() const { return values_.empty(); }
  /// An `unfinished` text may stop inside a secret, so the start of one is hidden at its end too.
  std::string mask(std::string_view text, bool unfinished = false) const;
  /// For rewrite_json: the masked string, or an absent text if `value` needs no masking.
  JsonText mask_string(Json value, bool unfinished = false) const;
  /// Where secrets lie in `bytes`, in any encoding that th_secrets::find names.
  std::vector<ByteRange> find_ranges(std::string_view bytes, bool partial) const;
  /// The reply of th_secrets::find.
  JsonText answer_find_request(Json request) const;

 private:
  std::set<std::string> values_;
};

}  // namespace toolhost::hosting
