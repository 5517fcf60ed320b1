// Searches the audit log, a page at a time, as JSON or CSV.
#include <algorithm>
#include <toolhost/strings.hpp>

#include "api/api.hpp"

namespace toolhost::console {
namespace {

/// A row can hold 200 KB.
constexpr int64_t kMaxRows = 200;
constexpr std::array kColumns{"id",        "time",      "caller",      "tool",           "target",
                              "outcome",   "exit_code", "duration_ms", "approval_id",    "command",
                              "arguments", "note",      "approver",    "approval_scope", "parts"};

JsonDocument search(const Owner& owner, Json body) {
  auto query = from_json<Owner::AuditQuery>(body);
  query.limit = std::min(query.limit, kMaxRows);
  return owner.audit(query);
}

/// A spreadsheet runs these as a formula, even in quotes. Some do so for the full-width forms too.
bool looks_like_formula(std::string_view text) {
  constexpr std::array kStarts{"=", "+", "-", "@", "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20"};
  return text.starts_with('\t') || text.starts_with('\r') ||
         std::ranges::any_of(kStarts, [&](const char* start) { return trim(text).starts_with(start); });
}

std::string cell(Json value) {
  if (!value || value.type() == JsonType::number) return std::string(value.text());
  return cat('"', looks_like_formula(value.text()) ? "'" : "", replace_all(value.text(), "\"", "\"\""), '"');
}

/// The first page starts with the columns' names.
JsonText export_page(const Owner& owner, const Visit& visit) {
  const JsonDocument found = search(owner, visit.body);
  std::string csv = visit.body["before"] ? "" : join({kColumns.begin(), kColumns.end()}, ",") + "\r\n";
  for (const Json row : found["rows"].items()) {
    std::vector<std::string> cells(kColumns.size());
    std::ranges::transform(kColumns, cells.begin(), [&](const char* column) { return cell(row[column]); });
    csv += join(cells, ",") + "\r\n";
  }
  return json_object({{"csv", csv}, {"before", found["before"]}});
}

}  // namespace

void add_audit_api(Context& context) {
  const Owner& owner = context.owner;
  add_api(context, Method::post, "audit", Role::admin,
          [&owner](const Visit& visit) { return JsonText(search(owner, visit.body).root()); });
  add_api(context, Method::post, "audit-csv", Role::admin,
          [&owner](const Visit& visit) { return export_page(owner, visit); });
}

}  // namespace toolhost::console
