// toolhost's own audit log, plugins and settings, as tools. See docs/admin.md.
#include <toolhost/numbers.hpp>
#include <toolhost/owner.hpp>
#include <toolhost/page.hpp>
#include <toolhost/wall_clock.hpp>

#include "results.hpp"

namespace toolhost::admin {
namespace {

constexpr size_t kTextBytes = 1000;

struct AuditRequest {
  std::string caller, tool, outcome, target, text, since, until, cursor;
  int limit = 50;

  static Fields<AuditRequest> fields() {
    using Self = AuditRequest;
    return {
        arg(&Self::caller, "caller", "Such as owner, token:laptop or stdio:*").length(0, 200).optional(),
        arg(&Self::tool, "tool", "A tool's name, or a pattern such as delete_*").length(0, 200).optional(),
        arg(&Self::outcome, "outcome", "How the call ended. failed includes timed_out, killed, interrupted and expired")
            .one_of({"started", "ok", "failed", "timed_out", "killed", "interrupted", "cancelled", "invalid", "refused",
                     "waiting", "approved", "rejected", "expired", "revoked"})
            .optional(),
        arg(&Self::target, "machine", "Part of the machine's name or address").length(0, 200).optional(),
        arg(&Self::text, "text", "Text in the command, the arguments or the note").length(0, 1000).optional(),
        arg(&Self::since, "since", "An age such as 30m, 2h or 7d, or a time as 2027-01-31T09:30:00Z").optional(),
        arg(&Self::until, "until", "Only rows from before this, written as for since").optional(),
        arg(&Self::limit, "limit", "The most rows to return").range(1, 1000).optional(),
        arg(&Self::cursor, "cursor", "From the previous page").optional()};
  }
};

struct Setting {
  std::string key;
  std::string value;  // Empty for the default.
};

std::optional<int64_t> milliseconds_at(std::string_view name, std::string_view given) {
  return trim(given).empty() ? std::nullopt : std::optional(parse_moment(name, given) / 1'000'000);
}

/// One row can be longer than a whole result.
AuditRow abridged(Json whole) {
  auto row = from_json<AuditRow>(whole);
  if (const Json arguments = whole["arguments"]) row.arguments = arguments.text();
  if (const Json parts = whole["parts"]) row.parts = parts.text();
  for (MaybeText* text : {&row.target, &row.command, &row.arguments, &row.note, &row.parts}) {
    if (*text) *text = abridge(**text, kTextBytes);
  }
  row.caller = abridge(row.caller, kTextBytes);
  row.tool = abridge(row.tool, kTextBytes);
  return row;
}

AuditPage query_audit(const Owner& owner, const AuditRequest& in) {
  const std::optional<int64_t> before = parse_number<uint32_t>(in.cursor);
  if (!in.cursor.empty() && !before) throw Error("cursor: give the one from the previous page, or none.");
  const JsonDocument found =
      owner.audit({in.caller, in.tool, in.outcome, in.target, in.text, milliseconds_at("since", in.since),
                   milliseconds_at("until", in.until), before, in.limit});
  AuditPage page;
  if (found["before"]) page.next_cursor = found["before"].text();
  PageRoom room(in.limit);
  for (const Json whole : found["rows"].items()) {
    AuditRow row = abridged(whole);
    if (!room.takes(to_json(row))) {
      page.next_cursor = cat(row.id + 1);
      break;
    }
    page.rows.push_back(std::move(row));
  }
  return page;
}

JsonText value_in(std::string_view text) {
  try {
    return JsonDocument(text).root();
  } catch (const Error&) {
    return text;  // A word needs no quotes.
  }
}

/// What value_in() reads back as the same value.
MaybeText spelling(Json value) {
  if (!value) return {};
  const JsonText json(value);
  return value.is_string() && !value.text().empty() && value_in(value.text()) == json ? std::string(value.text())
                                                                                      : json.str();
}

Settings get_settings(const Owner& owner, const Setting& in) {
  const JsonDocument all = owner.settings();
  Settings shown;
  for (const Json setting : all["settings"].items()) {
    if (!setting["key"].string().starts_with(trim(in.key))) continue;
    ShownSetting& one = shown.settings.emplace_back(from_json<ShownSetting>(setting));
    one.value = spelling(setting["value"]).value_or("");
    if (const Json choices = setting["schema"]["enum"]) one.choices = from_json<std::vector<std::string>>(choices);
  }
  return shown;
}

Owner::SettingChange change_for(const Setting& in) {
  return {in.key, in.value.empty() ? JsonText() : value_in(in.value)};
}

void declare_change(ToolBuilder<Setting> tool, const Owner& owner) {
  tool.mutates()
      .role(Role::admin)
      .preview([owner](const Setting& in) {
        Owner::SettingChange change = change_for(in);
        change.dry_run = true;
        const JsonDocument outcome = owner.change(change);
        const bool loosens = outcome["loosens"].is_true();
        const auto shown = [&](const char* side) {
          return outcome[side] ? JsonText(outcome[side]).str() : "(not set)";
        };
        std::vector<std::string> details;
        if (loosens) details.emplace_back("This may let clients do more than they can now.");
        if (outcome["warning"]) details.emplace_back(outcome["warning"].string());
        return Preview{.command = cat(in.key, ": ", shown("before"), " -> ", shown("after")),
                       .details = join(details, "\n"),
                       .effect = loosens ? Effect::destructive : Effect::mutate,
                       .needs_person = loosens,
                       .identity = loosens ? to_json(change).str() : ""};
      })
      .run([owner](const Setting& in, Call& call) {
        Owner::SettingChange change = change_for(in);
        change.may_loosen = !call.caller().previewed.empty();
        const JsonDocument outcome = owner.change(change);
        return Changed{in.key, spelling(outcome["before"]), spelling(outcome["after"]), outcome["loosens"].is_true(),
                       from_json<MaybeText>(outcome["warning"])};
      });
}

void declare(Plugin& plugin) {
  const Owner owner(plugin);
  plugin
      .tool<AuditRequest>("query_audit_log",
                          "Searches toolhost's audit log, newest first: who called which tool, on which machine, and "
                          "how it ended. As long as the reply has a next_cursor, older rows remain to be searched.")
      .read_only()
      .role(Role::admin)
      .rank(30)
      .run([owner](const AuditRequest& in) { return query_audit(owner, in); });
  plugin.tool("list_plugins", "Lists toolhost's plugins with their state and number of tools, and why any failed.")
      .read_only()
      .role(Role::admin)
      .run([owner] { return from_json<Plugins>(owner.plugins().root()); });
  plugin
      .tool("get_settings",
            "Shows toolhost's own settings, and where each comes from. A locked one changes only in the config file.",
            arg(&Setting::key, "prefix", "Only keys that start with this, such as policy").optional())
      .read_only()
      .role(Role::admin)
      .run([owner](const Setting& in) { return get_settings(owner, in); });

  const Arg<Setting> key = arg(&Setting::key, "key", "Such as policy.paused, policy.tools.run or plugins.host.enabled");
  const Arg<Setting> value =
      arg(&Setting::value, "value", R"(A word, or JSON: always, true, 30, ["/srv"])").length(1, 16384);
  declare_change(plugin.tool("set_setting",
                             "Changes one of toolhost's own settings, at once and for all clients. A change that "
                             "loosens the policy always needs a person's approval.",
                             key, value),
                 owner);
  declare_change(plugin.tool("reset_setting", "Returns one of toolhost's own settings to its default.", key), owner);
}

}  // namespace
}  // namespace toolhost::admin

TOOLHOST_PLUGIN(plugin, "admin", "0.1.0") { toolhost::admin::declare(plugin); }
