// /healthz and /metrics.
#pragma once

#include "core/http/exchange.hpp"
#include "core/loader/loader.hpp"

namespace toolhost::http {

/// Says nothing that a stranger may not know.
void report_health(Exchange& exchange, State& state, const Loader& loader);

/// In Prometheus's text format.
void report_metrics(Exchange& exchange, Host& host, const Loader& loader);

}  // namespace toolhost::http
