// Secrets that toolhost does not store, but can tell by their names and places. The host masks those that it stores.
#pragma once

#include <toolhost/secrets.hpp>

#include "model/node.hpp"

namespace toolhost::containers {

inline constexpr std::string_view kMasked = kSecretMask;

/// Throws Error if `replacement`, from a client, has more masks than `current`, which that client has only seen masked.
void reject_added_masks(std::string_view current, std::string_view replacement);

/// How much of an environment a result shows.
enum class Values : uint8_t { none, harmless, all };

class Mask {
 public:
  Mask() = default;
  /// Learns the secrets of an environment: a list of NAME=value, or a map.
  explicit Mask(Json environment);

  /// Without the secrets that it has learnt, and without the password of any URL.
  std::string text(std::string_view text) const;
  /// The same for each string of a container's, service's or stack's definition, and it also hides the values of its
  /// environment and of options such as --password.
  JsonText definition(Json value, Values shown) const;
  /// The same for a list of NAME=value, and for a program with its arguments.
  Strings variables(Json list, Values shown) const;
  Strings command(const Strings& words, Values shown) const;

 private:
  Strings secrets_;
};

/// Mask::definition() for a Compose model, in which any service may repeat a secret of another's environment.
JsonText mask_model(Node model, Values shown);

}  // namespace toolhost::containers
