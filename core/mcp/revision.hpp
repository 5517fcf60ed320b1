#pragma once

#include <array>
#include <cstdint>

namespace toolhost::mcp {

enum class Revision : uint8_t { v2024_11_05, v2025_03_26, v2025_06_18, v2025_11_25, v2026_07_28 };
constexpr auto enum_names(Revision /*tag*/) {
  return std::array{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"};
}

inline constexpr Revision kNewestHandshake = Revision::v2025_11_25;
inline constexpr Revision kNewestRevision = Revision::v2026_07_28;

constexpr bool is_stateless(Revision revision) { return revision > kNewestHandshake; }
constexpr bool has_batches(Revision revision) { return revision == Revision::v2025_03_26; }
/// Audio content, tool annotations, and the message in a progress report.
constexpr bool has_audio(Revision revision) { return revision >= Revision::v2025_03_26; }
/// Structured results, output schemas, titles, resource links and elicitation.
constexpr bool has_structure(Revision revision) { return revision >= Revision::v2025_06_18; }
/// Bad arguments are a tool's error, where they used to be the protocol's.
constexpr bool has_argument_errors(Revision revision) { return revision >= Revision::v2025_11_25; }

}  // namespace toolhost::mcp
