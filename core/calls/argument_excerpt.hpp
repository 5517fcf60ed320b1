#pragma once

#include <toolhost/json.hpp>

namespace toolhost {

/// A copy of `arguments` of bounded size, for the audit row of a call that was rejected before or by validation.
/// Each truncated container ends with a count of its omitted entries.
JsonDocument make_argument_excerpt(Json arguments);

}  // namespace toolhost
