#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace toolhost {

/// Converts text between two stateless encodings, with iconv(3). Use one from one thread at a time.
class Transcoder {
 public:
  /// Throws Error if the C library lacks one of the encodings.
  Transcoder(const char* source_encoding, const char* target_encoding);

  /// Absent if `input` is invalid in the source encoding, or has a character that the target encoding lacks.
  std::optional<std::string> convert(std::string_view input) const;
  /// Converts up to the first such character, and removes the converted bytes from `input`.
  std::string convert_prefix(std::string_view& input) const;

 private:
  std::unique_ptr<void, int (*)(void*)> descriptor_;
};

}  // namespace toolhost
