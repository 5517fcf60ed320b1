#pragma once

#include <span>
#include <string>
#include <string_view>
#include <toolhost/masking.hpp>

namespace toolhost::host {

struct DiffInput {
  std::string_view text;
  std::span<const ByteRange> secrets{};  // Sorted. They take part in the comparison, and are printed as kSecretMask.
};

/// A unified diff with three lines of context, or "" for equal texts. It takes linear time, so the diff of a large file
/// with many moved lines may be longer than the shortest.
std::string make_unified_diff(const DiffInput& before, const DiffInput& after);

}  // namespace toolhost::host
