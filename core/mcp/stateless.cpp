#include "core/mcp/stateless.hpp"

#include <toolhost/base64.hpp>

#include "core/base/clock.hpp"
#include "core/base/crypto.hpp"

namespace toolhost::mcp {
namespace {

constexpr std::string_view kVersionKey = "io.modelcontextprotocol/protocolVersion";
constexpr std::string_view kCapabilitiesKey = "io.modelcontextprotocol/clientCapabilities";
constexpr std::string_view kLogLevelKey = "io.modelcontextprotocol/logLevel";
constexpr minutes kStateLife{5};

/// What the Mcp-Name header repeats. Absent for the methods that have none.
Json subject_of(const Request& request) {
  if (request.method == "tools/call" || request.method == "prompts/get") return request.params["name"];
  return request.method == "resources/read" ? request.params["uri"] : Json();
}

std::optional<std::string> decode_header(const std::optional<std::string>& value) {
  constexpr std::string_view kOpening = "=?base64?";
  if (!value || value->size() < kOpening.size() + 2 || !value->starts_with(kOpening) || !value->ends_with("?="))
    return value;
  return decode_base64(std::string_view(*value).substr(kOpening.size(), value->size() - kOpening.size() - 2));
}

void require_header(std::string_view name, const std::optional<std::string>& value, std::string_view expected) {
  if (value == expected) return;
  throw RpcError(kHeaderMismatch,
                 cat("The ", name, " header must be \"", abridge(expected, 100), "\", as in the body."), 400);
}

/// A state is only valid in the process that sealed it, so its expiry need not depend on the system clock.
int64_t get_monotonic_time_ms() { return elapsed_since(Clock::time_point()).count(); }

const std::string& state_key() {
  static const std::string& key = *new std::string(random_bytes(kKeyBytes));
  return key;
}

std::string binding_of(const Request& request) {
  const Json arguments = request.params["arguments"];
  return digest(json_array({request.caller->id, request.caller->token_hash, request.method, subject_of(request),
                            arguments.size() > 0 ? canonical_json(arguments) : json_object()})
                    .str());
}

}  // namespace

bool claims_stateless(const Request& request) {
  if (request.meta[kVersionKey]) return true;
  if (!request.headers || !request.headers->version) return false;
  const auto revision = enum_named<Revision>(*request.headers->version);
  return !revision || is_stateless(*revision);
}

Terms stateless_terms(const Request& request) {
  const Json version = request.meta[kVersionKey];
  const Json capabilities = request.meta[kCapabilitiesKey];
  if (!version.is_string() || !capabilities.is_object()) {
    const std::string_view missing = version.is_string() ? kCapabilitiesKey : kVersionKey;
    throw RpcError(kInvalidParams,
                   cat("params._meta needs \"", missing, "\". Or begin with initialize, in one of the revisions ",
                       supported_versions().str(), "."),
                   400);
  }
  if (const auto& headers = request.headers) {
    require_header("MCP-Protocol-Version", headers->version, version.text());
    require_header("Mcp-Method", headers->method, request.method);
    if (const Json subject = subject_of(request))
      require_header("Mcp-Name", decode_header(headers->name), subject.text());
  }
  if (version.text() != name_of(kNewestRevision)) {
    throw RpcError(kUnsupportedVersion,
                   "Unsupported protocol version. Revisions before 2026-07-28 begin with initialize.", 400,
                   json_object({{"supported", supported_versions()}, {"requested", abridge(version.text(), 100)}}));
  }
  const Json level = request.meta[kLogLevelKey];
  const auto severity = level ? enum_named<Severity>(level.string()) : std::nullopt;
  if (level && !severity) throw RpcError(kInvalidParams, cat('"', kLogLevelKey, "\" is not a log level."), 400);
  return {kNewestRevision, read_abilities(capabilities, kNewestRevision), severity};
}

JsonText supported_versions() {
  const auto names = enum_names(Revision{});
  return std::vector<std::string>(names.rbegin(), names.rend());
}

JsonText cache_hints(const Request& request) {
  // A reload can change anything at any time, and what is listed depends on the caller.
  return request.stateless ? json_object({{"ttlMs", 0}, {"cacheScope", "private"}}) : JsonText();
}

std::string seal_state(const Request& request, const Resumption& resumption) {
  const JsonText state = json_object({{"binding", binding_of(request)},
                                      {"expires", get_monotonic_time_ms() + milliseconds(kStateLife).count()},
                                      {"approval", resumption.approval},
                                      {"parked", resumption.parked}});
  return base64(seal(state.str(), state_key()));
}

Resumption open_state(const Request& request) {
  const Json responses = request.params["inputResponses"];
  if (responses && !responses.is_object()) throw RpcError(kInvalidParams, R"("inputResponses" must be an object.)");
  const Json sealed = request.params["requestState"];
  if (!sealed) return {};
  const JsonDocument state(unseal(decode_base64(sealed.string()).value_or(""), state_key()).value_or("{}"));
  if (state["binding"].string() != binding_of(request) || state["expires"].integer() < get_monotonic_time_ms()) {
    throw RpcError(
        kInvalidParams,
        "requestState was altered, has expired, or belongs to another call. Send the call again without it.");
  }
  return {std::string(state["approval"].string()), std::string(state["parked"].string())};
}

}  // namespace toolhost::mcp
