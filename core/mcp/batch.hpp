#pragma once

#include <memory>
#include <vector>

#include "core/mcp/request.hpp"

namespace toolhost::mcp {

/// The messages of a JSON-RPC batch. Their responses go back together, once the last is in. Throws RpcError.
std::vector<std::shared_ptr<Request>> split_batch(const Request& batch);

}  // namespace toolhost::mcp
