// Settings that are kept in the store. They have the config file's shape and lie under it, so the file wins.
#pragma once

#include <toolhost/owner.hpp>

#include "core/loader/loader.hpp"

namespace toolhost {

/// The document that holds them. Its version is 0 until there is one.
Store::Document stored_settings(State& state);

/// Of each plugin's table, this keeps only whether it is on.
JsonText without_plugins_own(Json stored);

JsonText list_settings(const Setup& setup);
JsonText change_setting(Host& host, Loader& loader, const Owner::SettingChange& change);

}  // namespace toolhost
