#pragma once

#include <array>
#include <optional>
#include <toolhost/ask.hpp>

#include "core/mcp/revision.hpp"

namespace toolhost::mcp {

enum class Severity : uint8_t { debug, info, notice, warning, error, critical, alert, emergency };
constexpr auto enum_names(Severity /*tag*/) {
  return std::array{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"};
}

/// What a client speaks and accepts: settled once by a handshake, or stated in each stateless request.
struct alignas(uint64_t) Terms {
  Revision revision = kNewestHandshake;
  ClientAbilities abilities{};
  std::optional<Severity> log_level = Severity::info;
};

inline ClientAbilities read_abilities(Json capabilities, Revision revision) {
  // We ask with forms, which a client that names only the "url" mode cannot show.
  const Json elicitation = capabilities["elicitation"];
  return {has_structure(revision) && elicitation.is_object() && (elicitation["form"] || !elicitation["url"]),
          capabilities["sampling"].is_object(), capabilities["roots"].is_object()};
}

}  // namespace toolhost::mcp
