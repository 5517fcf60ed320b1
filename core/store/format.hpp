#pragma once

#include <string>

#include "core/store/database.hpp"

namespace toolhost {

/// Brings a new or older store up to this program's format. Throws Error for a newer one, and leaves it as it is.
void upgrade_store(Database& database, const std::string& folder);

}  // namespace toolhost
