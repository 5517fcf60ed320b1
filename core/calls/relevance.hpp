// Which tools a search in plain words means.
#pragma once

#include "core/calls/registry.hpp"

namespace toolhost {

/// The tools that match, the best first. A query without words matches all.
std::vector<const Offer*> by_relevance(const std::vector<const Entry*>& tools, std::string_view query);

}  // namespace toolhost
