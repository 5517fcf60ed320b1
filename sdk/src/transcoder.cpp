#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <toolhost/posix.hpp>
#include <toolhost/text.hpp>
#include <toolhost/transcoder.hpp>

namespace toolhost {

Transcoder::Transcoder(const char* source_encoding, const char* target_encoding) : descriptor_(nullptr, iconv_close) {
  iconv_t descriptor = iconv_open(target_encoding, source_encoding);
  if (reinterpret_cast<intptr_t>(descriptor) == -1) {
    throw system_failure(cat("iconv cannot convert from ", source_encoding, " to ", target_encoding));
  }
  descriptor_.reset(descriptor);
}

std::optional<std::string> Transcoder::convert(std::string_view input) const {
  std::string output = convert_prefix(input);
  return input.empty() ? std::optional(std::move(output)) : std::nullopt;
}

std::string Transcoder::convert_prefix(std::string_view& input) const {
  std::string output;
  std::array<char, 32768> buffer;
  for (bool is_buffer_full = true; is_buffer_full && !input.empty();) {
    char* source = const_cast<char*>(input.data());
    size_t source_size = input.size();
    char* target = buffer.data();
    size_t capacity = buffer.size();
    const size_t result = iconv(descriptor_.get(), &source, &source_size, &target, &capacity);
    is_buffer_full = result == SIZE_MAX && errno == E2BIG;
    output.append(buffer.data(), target);
    input.remove_prefix(input.size() - source_size);
  }
  return output;
}

}  // namespace toolhost
