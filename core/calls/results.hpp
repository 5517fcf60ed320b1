// What happens to a plugin's reply before anyone sees it.
#pragma once

#include <string>

#include "core/calls/registry.hpp"
#include "hosting/masker.hpp"

namespace toolhost {

using hosting::Masker;

/// Masks secrets, and rewrites the JSON parts on one line. Throws Error if the plugin's reply is malformed.
void make_presentable(hosting::Reply& reply, const Offer* offer, const Masker& masker);

/// Cuts a tool's reply that is over its limit, and points to the whole of it in a file under `state_folder`.
void limit_size(hosting::Reply& reply, const Declaration& declared, const std::string& state_folder);

}  // namespace toolhost
